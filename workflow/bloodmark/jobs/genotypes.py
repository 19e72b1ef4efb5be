"""The jobs that describe genotypes and trees."""

from pathlib import Path

import pandas as pd

from bloodmark.evaluation.fold_loop import predict_samples
from bloodmark.evaluation.genotype_counts import one_row_a_person
from bloodmark.evaluation.question import load_question
from bloodmark.jobs.score import by_model
from bloodmark.models.storage import load_model
from bloodmark.report import genotypes as report
from bloodmark.report.section import Section
from bloodmark.report.trees import add_trees
from bloodmark.study.settings.analysis import Analysis
from bloodmark.study.settings.genotypes import GenotypeSettings


def describe_genotypes(
    matrix: Path,
    design: Path,
    predictions: Path,
    models: list[Path],
    section: Path,
    analysis: Analysis,
    genotypes: GenotypeSettings,
    seed: int,
    simulated: bool,
) -> None:
    question, validated = load_question(matrix, design), pd.read_parquet(predictions)
    people = one_row_a_person(question.data)
    with Section(section, "Genotypes", analysis.name, simulated) as part:
        report.show_alleles(part, people, question.positive)
        report.show_forced_errors(part, people)
        report.show_haplotypes(part, people, question, validated, genotypes, seed)
        if validated.empty:
            return
        trained = by_model(
            analysis, [predict_samples(load_model(m), question.data, repeat=1) for m in models]
        )
        sides = {report.TRAINING: trained, report.VALIDATION: validated}
        report.show_training_gap(part, sides, question)
        for model in analysis.models:
            if model.model == "tree_vote" and len(question.classes) == 2:
                report.draw_training_roc(part, model.name, sides, question, seed)


def show_trees(models: list[Path], section: Path, name: str, simulated: bool) -> None:
    with Section(section, "Trees", name, simulated) as part:
        add_trees(part, [load_model(folder) for folder in models])
