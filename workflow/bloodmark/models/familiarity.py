"""Whether a new sample resembles those that a model was trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.models.recipe import FittedModel
from bloodmark.models.splitting import grouped_folds
from bloodmark.tables.columns import chunks
from bloodmark.tables.preprocessing import preparation

MOST_MISSING = 0.2
# A few features that hardly varied in training must not decide the distance alone.
LARGEST_DEVIATION = 10


@dataclass(frozen=True)
class TrainingProfile:
    preparation: Any  # standardises a sample as the training samples were
    centre: np.ndarray
    usual_distance: float  # the most that a held-out training sample could be expected to reach
    features: np.ndarray  # the table's features that the model reads; none for reads, where absent means zero
    most_missing: float  # the largest share of them that a training sample lacked

    def distances(self, data: Dataset) -> np.ndarray:
        """Above 1, a sample is further from the training mean than is usual."""
        return spread(self.preparation.transform(data), self.centre) / self.usual_distance

    def check_complete(self, data: Dataset) -> None:
        if not len(self.features):
            return
        absent = self.features[~np.isin(self.features, data.features)]
        if len(absent) > MOST_MISSING * len(self.features):
            raise InputError(
                f"Too many features are missing: the table lacks {len(absent)} of the model's {len(self.features)}, "
                f"such as {listed(absent, 5)}. Check their names, or train a model on the shared ones with `features`."
            )
        limit = min(1.0, self.most_missing + MOST_MISSING)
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
    values = data.values[:, np.isin(data.features, features)]
    observed = values != "" if data.kind == "genotypes" else ~np.isnan(values)
    return 1 - observed.sum(axis=1) / len(features)


def outer_fence(distances: np.ndarray) -> float:
    lower, upper, most = np.quantile(distances, [0.25, 0.75, 0.95])
    return float(max(upper + 3 * (upper - lower), most, 1e-6))


def describe_training(model: FittedModel, data: Dataset) -> TrainingProfile:
    recipe = model.recipe

    def standardise(training: Dataset) -> tuple[Any, np.ndarray]:
        fitted = preparation(
            recipe.kind, "numeric", recipe.preprocess, recipe.genotypes, features=recipe.model.features
        )
        return fitted, fitted.fit_transform(training).mean(axis=0)

    whole, centre = standardise(data)
    # New samples usually lie further out than training ones. But they lack the stray k-mers of those, and lie nearer.
    trained, held_out = spread(whole.transform(data), centre), []
    for train, test in grouped_folds(data.column("label"), data.column("group"), 3, recipe.seed):
        fitted, middle = standardise(data.take(train))
        held_out += spread(fitted.transform(data.take(test)), middle).tolist()
    usual = max(outer_fence(trained), outer_fence(np.array(held_out or trained)))
    if data.kind == "reads":
        return TrainingProfile(whole, centre, usual, np.array([], dtype=str), 0.0)
    used = np.isin(data.features, whole.get_feature_names_out())
    features = data.features[used] if used.any() and data.kind != "genotypes" else np.array(data.features)
    return TrainingProfile(whole, centre, usual, features, float(missing_share(data, features).max()))
