"""The job that scores an analysis's predictions."""

import json
from pathlib import Path

import pandas as pd

from bloodmark.evaluation.fold_files import read_fold_predictions
from bloodmark.evaluation.metrics import score_models
from bloodmark.evaluation.question import load_question
from bloodmark.report import performance
from bloodmark.report.headline import headline, score_lines
from bloodmark.report.section import Section
from bloodmark.study.settings.analysis import Analysis


def by_model(analysis: Analysis, tables: list[pd.DataFrame]) -> pd.DataFrame:
    named = dict(zip((model.name for model in analysis.models), tables, strict=True))
    return pd.concat(named, names=["model", None]).reset_index(level=0).reset_index(drop=True)


def score_analysis(
    matrix: Path,
    design: Path,
    folds: list[Path],
    tested: list[Path],
    predictions: Path,
    results: Path,
    section: Path,
    analysis: Analysis,
    seed: int,
    simulated: bool,
) -> None:
    question = load_question(matrix, design)
    validated = by_model(analysis, [read_fold_predictions(folder) for folder in folds])
    validated.to_parquet(predictions)
    held_out = by_model(analysis, [pd.read_parquet(path) for path in tested])
    metrics, test_metrics = (
        score_models(t, question.classes, question.positive, seed) for t in (validated, held_out)
    )
    results.mkdir(parents=True)
    tables = {
        "predictions": validated,
        "metrics": metrics,
        "test_predictions": held_out,
        "test_metrics": test_metrics,
    }
    for name, table in tables.items():
        table.drop(columns="group", errors="ignore").to_parquet(results / f"{name}.parquet")
    words = {"headline": headline(question, metrics, test_metrics), "scores": score_lines(metrics)}
    (results / "words.json").write_text(json.dumps({"analysis": analysis.name, **words}))
    with Section(section, "Performance", analysis.name, simulated) as part:
        performance.describe_validation(part, question, analysis)
        if len(validated):
            performance.show_scores(part, validated, metrics, question, curves=not analysis.brief)
            performance.show_breakdowns(part, validated, question, analysis, seed)
        if len(held_out):
            performance.show_test_split(part, held_out, test_metrics, question)
