"""The jobs that split a cohort, cross-validate its models and score their predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import Analysis, ValidationSettings
from bloodmark.settings.columns import Columns
from bloodmark.study.model_spec import ModelSpec
from bloodmark.study.sheet import read_sheet
from bloodmark.validation.cohort import build_design, load_cohort
from bloodmark.validation.cross_validation import run_folds
from bloodmark.validation.fold_files import FoldRecords
from bloodmark.validation.held_out import HeldOut
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import by_model, stacked
from bloodmark.validation.outcome import without_cutoffs
from bloodmark.validation.protocols import GROUPED, leaky_predictions


def make_splits(
    matrix: Path,
    whole: Path,
    sheet: Path,
    design: Path,
    analysis: Analysis,
    columns: Columns,
    decimal: str | None,
    seed: int,
) -> None:
    typed = read_sheet(sheet, columns, decimal)
    build_design(Dataset.load(matrix), typed, analysis, seed, Dataset.load(whole)).save(design)


def cross_validate_chunk(
    matrix: Path, design: Path, records: Path, spec: ModelSpec, chunk: int, chunks: int
) -> None:
    Learner(spec).check()
    cohort = load_cohort(matrix, design)
    total = len(cohort.folds)
    folds = cohort.folds[total * chunk // chunks : total * (chunk + 1) // chunks]
    results = run_folds(Learner(spec), cohort.data, folds, cutoffs=True)
    FoldRecords.join(map(FoldRecords.of, results)).save(records)


def write_fold_files(records: list[Path], folder: Path, params: dict[str, Any]) -> None:
    FoldRecords.join(map(FoldRecords.load, records)).write_each_fold(params, folder)


def score(
    matrix: Path,
    design: Path,
    records: list[Path],
    scores: Path,
    models: list[str],
    owners: list[str],
    tested: Sequence[Path] = (),
    studies: Sequence[Path] = (),
) -> None:
    """`owners` names the model behind each of `records`. `tested` and `studies` have a folder a model, or none."""
    cohort = load_cohort(matrix, design)
    validated = by_model(owners, [pd.read_parquet(folder / "predictions.parquet") for folder in records])
    tables = {"predictions": without_cutoffs(validated), "metrics": cohort.scorer.by(validated, "model")}
    for name, folders, keys in (("test", tested, ["model"]), ("study", studies, ["model", "study"])):
        predictions, shifts = HeldOut.load(folders, models)
        tables[f"{name}_predictions"], tables[f"{name}_shifts"] = without_cutoffs(predictions), shifts
        tables[f"{name}_metrics"] = cohort.test_scorer.by(predictions, *keys)
    scores.mkdir(parents=True)
    for name, table in tables.items():
        table.to_parquet(scores / f"{name}.parquet")


def score_protocols(
    matrix: Path,
    design: Path,
    scores: Path,
    protocols: Path,
    analysis: str,
    specs: list[ModelSpec],
    leaky: list[ValidationSettings],
) -> None:
    """The honest scores beside those of the config's leaky protocols."""
    cohort = load_cohort(matrix, design)
    tables = [pd.read_parquet(scores / "predictions.parquet").assign(protocol=GROUPED)]
    tables += [table for spec in specs for table in leaky_predictions(Learner(spec), cohort.data, leaky)]
    scored = cohort.scorer.by(stacked(tables), "model", "protocol", overall=True)
    scored.assign(analysis=analysis)[["analysis", *scored.columns]].to_parquet(protocols)
