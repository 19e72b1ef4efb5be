"""The jobs that rank features, compare panels and test features alone."""

from pathlib import Path

import pandas as pd

from bloodmark.evaluation import panels
from bloodmark.evaluation.fold_files import read_fold_choices, read_fold_features, read_fold_predictions
from bloodmark.evaluation.levels import feature_levels, subject_medians
from bloodmark.evaluation.question import load_question
from bloodmark.evaluation.univariate import univariate_tests
from bloodmark.models.recipe import Recipe
from bloodmark.models.storage import load_model
from bloodmark.report import panels as page
from bloodmark.report.section import Section
from bloodmark.study.settings.analysis import Analysis


def compare_panels(
    matrix: Path,
    design: Path,
    predictions: Path,
    section: Path,
    analysis: Analysis,
    recipe: Recipe,
    simulated: bool,
) -> None:
    question, validated = load_question(matrix, design), pd.read_parquet(predictions)
    expert = list(dict.fromkeys(analysis.panel.expert))
    with Section(section, "Feature panels", analysis.name, simulated) as part:
        if not question.folds:
            return
        page.show_first_features(part, feature_levels(question.data, recipe), question)
        page.show_precision_and_recall(part, validated, question)
        consensus = panels.consensus_table(recipe, question.data, analysis.panel.top or len(expert))
        caption = "The consensus of three rankings of all training samples. No score rests on this list."
        part.table("consensus", consensus, caption)
        if pair := analysis.panel.compared(analysis.models):
            shared = panels.overlap(consensus["feature"].tolist(), expert)
            both = [validated[validated["model"] == model.name] for model in pair]
            page.show_expert_panel(part, expert, shared, both, question, recipe.seed)


def describe_elimination(
    matrix: Path, design: Path, folds: Path, model: Path, section: Path, analysis: str, simulated: bool
) -> None:
    question, final = load_question(matrix, design), load_model(model)
    recipe, features, choices = final.recipe, read_fold_features(folds), read_fold_choices(folds)
    with Section(section, f"Features against accuracy: {recipe.model.name}", analysis, simulated) as part:
        if question.folds:
            curve = panels.accuracy_by_size(recipe, question, features, choices)
            panel = panels.final_panel(
                final.importances().index[: final.chosen["features"]], features, choices
            )
            predictions = read_fold_predictions(folds).assign(model=recipe.model.name)
            page.show_elimination(part, curve, panel, predictions, question, recipe.seed)


def compare_features(
    matrix: Path, design: Path, section: Path, analysis: str, unit: str, recipe: Recipe, simulated: bool
) -> None:
    question = load_question(matrix, design)
    levels = feature_levels(question.data, recipe, log=False)
    by_subject = unit == "subject"
    rows = (
        subject_medians(levels.values, question.data)
        if by_subject
        else levels.values.set_axis(question.data.column("label"))
    )
    with Section(section, "Each feature alone", analysis, simulated) as part:
        tests = univariate_tests(rows, question.positive)
        page.show_univariate(part, tests, by_subject, levels.label(rows.columns[0]), question)
