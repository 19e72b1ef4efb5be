"""Scores across fragment sizes and sub-datasets: does the first block differ, and how many reads suffice?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.evaluation.fold_loop import cross_validate
from bloodmark.evaluation.metrics import percentile_interval, resampled_groups, scores_by_weights
from bloodmark.evaluation.protocols import GROUPED, leaky_predictions
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import Fold
from bloodmark.models.recipe import Recipe
from bloodmark.study.settings.analysis import ValidationSettings

METRIC = "balanced_accuracy"
TOLERANCE = 0.02  # of the whole libraries' score, within which a depth counts as enough
KEYS = ["model", "protocol", "size", "sub_dataset", "rows", "reads"]


def spread_blocks(blocks: int, most: int) -> list[int]:
    """Up to `most` blocks, counted from 0, that include the first and reach to the last."""
    return np.linspace(0, blocks - 1, min(blocks, most)).round().astype(int).tolist()


def rebased(question: Question, rows: Dataset) -> tuple[Dataset, list[Fold]]:
    """Other rows of the question's samples, with its sheet and on the same sides of its folds."""
    assert question.data.sheet is not None
    sheet = question.data.sheet.drop_duplicates("sample")
    position = pd.Index(sheet["sample"]).get_indexer(rows.samples)

    def same_samples(side: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(rows.samples, question.data.samples[side]))

    folds = [fold._replace(train=same_samples(fold.train), test=same_samples(fold.test)) for fold in question.folds]
    return replace(rows, sheet=sheet.iloc[position].reset_index(drop=True)), folds


def predictions_on(
    rows: Dataset, question: Question, recipes: Sequence[Recipe], leaky: Sequence[ValidationSettings]
) -> Iterator[pd.DataFrame]:
    """One sub-dataset's predictions by each model under each protocol."""
    data, folds = rebased(question, rows)
    for recipe in recipes:
        if folds:
            yield cross_validate(recipe, data, folds).assign(model=recipe.model.name, protocol=GROUPED)
        yield from leaky_predictions(recipe, data, leaky)


def first_block_advantage(predictions: pd.DataFrame, question: Question, seed: int) -> pd.DataFrame:
    """For one model and protocol: DS1's score less the mean of the others, by size and over all sizes.

    The last row is the one test, so that trying several sizes does not multiply the chances of a false claim.
    """
    weights = resampled_groups(predictions, seed)
    rows, differences = [], []
    for size, of_size in predictions.groupby("size"):
        first, *others = (
            scores_by_weights(part, question.classes, question.positive, weights)[METRIC]
            for _, part in of_size.groupby("sub_dataset", sort=False)
        )
        if others:
            differences.append(first - np.mean(others, axis=0))
            rank = 1 + sum(other[0] > first[0] + 1e-9 for other in others)
            rows.append({"size": f"{size:g}", "ds1_rank": f"{rank} of {1 + len(others)}"})
    if rows:
        differences.append(np.mean(differences, axis=0))
        rows.append({"size": "all", "ds1_rank": ""})
    for row, difference in zip(rows, differences, strict=True):
        low, high = percentile_interval(difference[1:], predictions)
        row |= {"difference": difference[0], "ci_low": low, "ci_high": high}
    return pd.DataFrame(rows)


def depth_curve(scores: pd.DataFrame) -> pd.DataFrame:
    """The score and interval of an average sub-dataset of each size, shallowest first."""
    by_size = scores.groupby(["model", "protocol", "metric", "size"], sort=False, as_index=False)
    return by_size[["reads", "value", "ci_low", "ci_high"]].mean().sort_values("size", kind="stable")


def enough_depth(curve: pd.DataFrame, classes: int) -> pd.Series | None:
    """The shallowest point from which one curve stays level; none if whole libraries may be at chance."""
    whole = curve.iloc[-1]
    if not whole["ci_low"] > 1 / classes:
        return None
    short = np.flatnonzero(curve["value"] < whole["value"] - TOLERANCE)
    return curve.iloc[short[-1] + 1 if len(short) else 0]
