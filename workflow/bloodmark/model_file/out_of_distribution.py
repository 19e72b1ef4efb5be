"""Whether a new sample resembles those that a model was trained on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.kinds import kind_named
from bloodmark.matrices import chunks, gather, locate, locate_loosely, missing_cells, moments
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.settings.models import ModelSettings
from bloodmark.storable import stored
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.fold_loop import all_rows, prepared_folds
from bloodmark.validation.learner import Learner
from bloodmark.validation.splits import inner_folds

MAX_MISSING = 0.2
# A few features that hardly varied in training must not decide the distance alone.
LARGEST_DEVIATION = 10
KEY_IMPORTANCE = 0.1
FLOAT_MAX = float(np.finfo(np.float32).max)


@stored("training_profile", "preprocessor centre distance_limit features max_missing key_ranges deviations")
@dataclass(frozen=True)
class TrainingProfile:
    preprocessor: Preprocessor  # standardises a sample as the training samples were
    centre: np.ndarray
    distance_limit: float  # the most that a held-out training sample could be expected to reach
    features: np.ndarray  # the table's features that the model reads; none for reads, where absent means zero
    max_missing: float  # the largest share of them that a training sample lacked
    # The features that the model leans on most, each with the least and the most that a new value can be.
    key_ranges: dict[str, Any] = field(default_factory=dict)
    deviations: np.ndarray | None = None  # each standardised column's standard deviation, where it is not 1

    def broken_features(self, data: Dataset) -> dict[str, np.ndarray]:
        """For each key feature, the rows that lack it or lie far outside training, as in another unit."""
        if not self.key_ranges:
            return {}
        names = np.array(list(self.key_ranges), dtype=str)
        exact = locate(names, data.features)
        values = gather(data, np.where(exact < 0, locate_loosely(names, data.features), exact), np.nan)
        ranges = zip(self.key_ranges.items(), values.T, strict=True)
        return {name: ~((low <= own) & (own <= high)) for (name, (low, high)), own in ranges}

    def distances(self, data: Dataset) -> np.ndarray:
        """Above 1, a sample is further from the training mean than is usual."""
        return spread(self.preprocessor.transform(data), self.centre) / self.distance_limit

    def shifts(self, data: Dataset) -> pd.Series:
        """By feature, how far these rows' mean lies from the training mean, in training standard deviations."""
        moved = self.preprocessor.transform(data).mean(axis=0, dtype=float) - self.centre
        return pd.Series(
            moved if self.deviations is None else moved / self.deviations,
            pd.Index(self.preprocessor.names(), dtype=str),
        )

    def check_complete(self, data: Dataset) -> None:
        if not len(self.features):
            return
        absent = self.features[~np.isin(self.features, data.features)]
        if len(absent) > MAX_MISSING * len(self.features):
            raise InputError(
                f"Too many features are missing: the table lacks {len(absent)} of the model's {len(self.features)}, "
                f"such as {listed(absent, 5)}. Check their names, or train a model on the shared ones with `features`."
            )
        limit = min(1.0, self.max_missing + MAX_MISSING)
        if len(sparse := data.samples[missing_share(data, self.features) > limit]):
            raise InputError(
                f"Too many features are missing for {listed(sparse)}: over {limit:.0%} of the model's have no value. "
                "Complete these samples, or take them off the sheet."
            )


def spread(matrix: np.ndarray, centre: np.ndarray) -> np.ndarray:
    parts = (
        np.clip(matrix[rows] - centre, -LARGEST_DEVIATION, LARGEST_DEVIATION)
        for rows in chunks(*matrix.shape)
    )
    return np.sqrt(np.concatenate([np.mean(np.square(part), axis=1, dtype=np.float64) for part in parts]))


def missing_share(data: Dataset, features: np.ndarray) -> np.ndarray:
    observed = ~missing_cells(data.values[:, np.isin(data.features, features)])
    return 1 - observed.sum(axis=1) / len(features)


def outer_fence(distances: np.ndarray) -> float:
    lower, upper, most = np.quantile(distances, [0.25, 0.75, 0.95])
    return float(max(upper + 3 * (upper - lower), most, 1e-6))


def key_ranges(importances: pd.Series, data: Dataset) -> dict[str, tuple[float, float]]:
    """Only analytes have a scale of their own: counts and arrays are normalised, so theirs can only be missing."""
    kind = kind_named(data.kind)
    if kind.table is None or not kind.numeric or "biotypes" in data.notes or data.notes.get("absent_is_zero"):
        return {}
    key = np.isin(data.features, importances.index[importances >= KEY_IMPORTANCE])
    ranges = {}
    for name, values in zip(data.features[key].tolist(), data.values[:, key].T, strict=True):
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        ranges[name] = (low / 2, 2 * high) if low > 0 else (2 * low - high, 2 * high - low)
    return (
        ranges
        if kind.table.partial and not kind.table.cycles
        else dict.fromkeys(ranges, (-FLOAT_MAX, FLOAT_MAX))
    )


def describe_training(spec: ModelSpec, data: Dataset) -> TrainingProfile:
    plain = Learner(
        spec.model_copy(update={"model": ModelSettings(model="logistic", features=spec.model.features)})
    )
    # New samples usually lie further out than training ones. But they lack the stray k-mers of those, and lie nearer.
    held_out = []
    for fold in prepared_folds(plain, data, inner_folds(data, 3, spec.seed, strata=False)):
        held_out += spread(fold.test_matrix, fold.training_matrix.mean(axis=0)).tolist()
    fold = all_rows(plain, data)
    centre = fold.training_matrix.mean(axis=0)
    trained = spread(fold.training_matrix, centre)
    limit = max(outer_fence(trained), outer_fence(np.array(held_out or trained)))
    kind, deviations = kind_named(spec.kind), None
    if not spec.preprocess.standardise:
        variances = moments(fold.training_matrix)[2]
        deviations = np.sqrt(np.where(variances > 0, variances, 1))
    features, max_missing = np.array([], dtype=str), 0.0
    if kind.table is not None:
        used = np.isin(data.features, fold.preprocessor.names()) if kind.numeric else slice(None)
        features = np.array(data.features[used])
        max_missing = float(missing_share(data, features).max())
    return TrainingProfile(fold.preprocessor, centre, limit, features, max_missing, deviations=deviations)
