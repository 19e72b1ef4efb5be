"""Scores across fragment sizes and sub-datasets: does the first block differ, and how many reads suffice?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.settings.fragments import FragmentSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort, attach
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.protocols import GROUPED, leaky_predictions
from bloodmark.validation.splits import Fold

METRIC = "balanced_accuracy"
TOLERANCE = 0.02  # of the whole libraries' score, within which a depth counts as enough
ALL_BLOCKS, FIRST_BLOCK = "all", "DS1"
KEYS = ["model", "protocol", "size", "sub_dataset", "rows", "reads"]


def sub_datasets(matrix: Dataset, blocks: int, fragments: FragmentSettings) -> Iterator[tuple[str, Dataset]]:
    """Each sub-dataset with its name, from a matrix that holds the swept blocks of each sample in turn."""
    if fragments.use == "all":
        yield ALL_BLOCKS, matrix
        return
    numbers = fragments.swept_blocks(blocks)
    for place, number in enumerate(numbers):
        yield f"DS{number}", matrix.take(np.arange(place, len(matrix), len(numbers)))


def with_same_folds(cohort: Cohort, rows: Dataset) -> tuple[Dataset, list[Fold]]:
    """Other rows of the cohort's samples, with its design and on the same sides of its folds."""
    data = attach(rows, cohort.data.design, cohort.data.sheet_columns)

    def same_samples(side: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(data.samples, cohort.data.samples[side]))

    return data, [f._replace(train=same_samples(f.train), test=same_samples(f.test)) for f in cohort.folds]


def predictions_on(
    rows: Dataset, cohort: Cohort, specs: Sequence[ModelSpec], leaky: Sequence[ValidationSettings]
) -> Iterator[pd.DataFrame]:
    """One sub-dataset's predictions by each model under each protocol; none if a sample's block is empty."""
    data, folds = with_same_folds(cohort, rows)
    if not np.all(data.totals):
        return
    for spec in specs:
        if folds:
            honest = cross_validate(Learner(spec), data, folds)
            yield honest.assign(model=spec.model.name, protocol=GROUPED, rows=len(data))
        yield from (table.assign(rows=len(data)) for table in leaky_predictions(Learner(spec), data, leaky))


def first_block_advantage(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """For one model and protocol: DS1's score less the mean of the others, by size and over all sizes.

    The last row is the one test, so that trying several sizes does not multiply the chances of a false claim.
    """
    parts = dict(iter(predictions.groupby(["size", "sub_dataset"], sort=False)))
    scores, estimate = scorer.paired(list(parts.values()), METRIC)
    rows, differences = list[dict[str, object]](), []
    for size in sorted({size for size, _ in parts}):
        first, *others = (score for (own, _), score in zip(parts, scores, strict=True) if own == size)
        if others:
            differences.append(first - np.mean(others, axis=0))
            rank = 1 + sum(other[0] > first[0] + 1e-9 for other in others)
            rows.append({"size": f"{size:g}", "ds1_rank": f"{rank} of {1 + len(others)}"})
    if rows:
        differences.append(np.mean(differences, axis=0))
        rows.append({"size": "all", "ds1_rank": ""})
    for row, difference in zip(rows, differences, strict=True):
        row |= dict(zip(("difference", "ci_low", "ci_high"), estimate(difference), strict=True))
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
