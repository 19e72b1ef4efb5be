"""Validation under the honest protocol, and under published ones that ignore subjects."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.evaluation.fold_loop import cross_validate
from bloodmark.evaluation.metrics import score_with_intervals
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import leaky_folds
from bloodmark.models.recipe import Recipe
from bloodmark.models.scoring import METRICS
from bloodmark.study.settings.analysis import ValidationSettings

GROUPED = "grouped"
SCORE_COLUMNS = ["metric", "value", "ci_low", "ci_high"]


def leaky_name(protocol: ValidationSettings) -> str:
    tested = round(100 * protocol.test_size)
    names = {"kfold": f"{protocol.folds} folds", "holdout": f"{100 - tested}/{tested}"}
    return f"leaky, {names.get(protocol.scheme, protocol.scheme)}"


def leaky_predictions(
    recipe: Recipe, data: Dataset, protocols: Sequence[ValidationSettings]
) -> Iterator[pd.DataFrame]:
    """Every row, be it a run or a fragment, is split and scored as if it were a subject of its own."""
    assert data.sheet is not None
    if data.sheet["label"].value_counts().min() < 2:
        return
    rows = np.arange(len(data)).astype(str)
    unrelated = replace(data, samples=rows, sheet=data.sheet.assign(group=rows))
    for protocol in protocols:
        predictions = cross_validate(recipe, unrelated, leaky_folds(data.sheet, protocol, recipe.seed))
        row = predictions["sample"].to_numpy(dtype=int)
        # Intervals still resample whole subjects.
        identity = {"sample": data.samples[row], "group": data.column("group")[row]}
        yield predictions.assign(model=recipe.model.name, protocol=leaky_name(protocol), **identity)


def scores_by(predictions: pd.DataFrame, keys: list[str], question: Question, seed: int) -> pd.DataFrame:
    """The overall scores, with intervals, of each combination of `keys`."""
    if predictions.empty:
        return pd.DataFrame(columns=[*keys, *SCORE_COLUMNS])
    scores = pd.concat(
        score_with_intervals(part, question.classes, question.positive, seed).assign(
            **dict(zip(keys, values, strict=True))
        )
        for values, part in predictions.groupby(keys, sort=False)
    )
    return scores.loc[scores["metric"].isin(METRICS), [*keys, *SCORE_COLUMNS]].reset_index(drop=True)


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, which is empty where no protocol could be run."""
    filled = [table for table in tables if not table.empty]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
