"""The job that finds an analysis's biomarkers."""

from pathlib import Path

from bloodmark.evaluation.biomarkers.columns import COLUMNS
from bloodmark.evaluation.biomarkers.findings import Findings, feature_findings, molecule_findings
from bloodmark.evaluation.biomarkers.ranking import fold_importances
from bloodmark.evaluation.biomarkers.reference import read_reference
from bloodmark.evaluation.biomarkers.smallest_panel import smallest_panel
from bloodmark.evaluation.fold_files import read_fold_features, read_fold_predictions
from bloodmark.evaluation.question import Question, load_question
from bloodmark.models.recipe import Recipe
from bloodmark.models.registry import MODELS
from bloodmark.report.biomarkers import show_biomarkers, show_smallest_panel
from bloodmark.report.section import Section
from bloodmark.study.settings.analysis import Analysis
from bloodmark.tables.genes import read_probe_map
from bloodmark.tsv import write_tsv


def find(
    question: Question,
    folds: list[Path],
    analysis: Analysis,
    recipe: Recipe,
    fasta: Path | None,
    probe_map: Path | None,
    species: str,
) -> Findings:
    importances = {
        model.name: fold_importances(read_fold_features(folder), len(question.folds))
        for model, folder in zip(analysis.models, folds, strict=True)
    }
    reference = read_reference(fasta) if fasta else []
    if question.data.kind != "reads":
        genes = read_probe_map(probe_map, question.data.features.tolist()) if probe_map else {}
        return feature_findings(question, importances, recipe, genes, reference, species)
    counting = question.data.notes["counting"]
    k = counting["k"] if counting["features"] == "kmers" else None
    k_of = {model.name: None if "reads" in MODELS[model.model].takes else k for model in analysis.models}
    return molecule_findings(question, importances, k_of, recipe, reference, species)


def write_biomarkers(
    matrix: Path,
    design: Path,
    folds: list[Path],
    fasta: Path | None,
    probe_map: Path | None,
    table: Path,
    section: Path,
    analysis: Analysis,
    recipe: Recipe,
    species: str,
    simulated: bool,
) -> None:
    question = load_question(matrix, design)
    with Section(section, "Biomarkers", analysis.name, simulated) as part:
        if not question.folds:
            table.touch()
            return
        found = find(question, folds, analysis, recipe, fasta, probe_map, species)
        write_tsv(found.table.assign(analysis=analysis.name)[["analysis", *COLUMNS]], table)
        first = analysis.models[0].name
        if len(own := found.table[found.table["model"] == first]):
            show_biomarkers(part, own, found.levels, question)
        if found.sequences is not None:
            if fasta is None:
                part.text("To name these sequences, set annotation.fasta, or annotation.mirbase: true.")
            caption = "The isomiRs and other forms of the leading molecules, commonest first."
            part.table("biomarker_sequences", found.sequences, caption, 8)
        full = read_fold_predictions(folds[0]).assign(model=first)
        show_smallest_panel(part, smallest_panel(found.question, recipe), full, question, recipe.seed)
