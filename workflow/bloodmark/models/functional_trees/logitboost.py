"""A functional tree's node model: LogitBoost over one-variable regressions (Landwehr et al. 2005)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import softmax

from bloodmark.models.splitting import grouped_folds

LARGEST_RESPONSE = 3
MAX_ITERATIONS = 200
PATIENCE = 50
FOLDS = 5
# In float32, a weighted variance below this share of the mean square is rounding error.
MIN_VARIANCE = 1e-5


@dataclass(frozen=True)
class Rows:
    """The training rows of a node."""

    X: np.ndarray
    codes: np.ndarray
    counts: np.ndarray  # how often resampling drew each row
    groups: np.ndarray
    scores: np.ndarray  # rows x classes, from the models of the nodes above

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(array[chosen] for array in (self.X, self.codes, self.counts, self.groups, self.scores)))


@dataclass(frozen=True)
class Boosting:
    """How a node's model is fitted. `FunctionalTree` describes the fields."""

    iterations: int | str
    error_on_probabilities: bool
    weight_trimming: float
    seed: int


@dataclass(frozen=True)
class Step:
    """One iteration. The regressions are those of the first run, one for each boosted class."""

    features: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray
    probabilities: np.ndarray  # runs x classes x rows


def fit_logistic(rows: Rows, boosting: Boosting) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, slopes (features x classes) and intercepts of the model to add to `rows.scores`."""
    steps = chosen_steps(rows, boosting)
    classes = rows.scores.shape[1]
    boosted = boosted_classes(classes)
    features = np.unique(np.concatenate([step.features[step.slopes != 0] for step in steps]))
    slopes, intercepts = np.zeros((len(features), classes)), np.zeros(classes)
    for step in steps:
        useful = step.slopes != 0
        slopes[np.searchsorted(features, step.features[useful]), boosted[useful]] += step.slopes[useful]
        intercepts[boosted] += step.intercepts
    return features, slopes, intercepts


def boosted_classes(classes: int) -> np.ndarray:
    """With two classes one regression mirrors the other, so only the second is fitted."""
    return np.arange(1 if classes == 2 else 0, classes)


def chosen_steps(rows: Rows, boosting: Boosting) -> list[Step]:
    if not isinstance(boosting.iterations, str):
        return list(islice(boost(rows, rows.counts[None], boosting.weight_trimming), boosting.iterations))
    by_folds = boosting.iterations == "cv"
    folds = grouped_folds(rows.codes, rows.groups, FOLDS, boosting.seed) if by_folds else []
    # The first run has every row; each other run leaves out a fold.
    weights = np.tile(rows.counts, (1 + len(folds), 1))
    for run, (_, test) in enumerate(folds, start=1):
        weights[run, test] = 0
    left_out = rows.counts - weights
    steps: list[Step] = []
    best, least = 0, np.inf
    for done, step in enumerate(boost(rows, weights, boosting.weight_trimming), start=1):
        steps.append(step)
        if folds:
            error = (left_out * row_errors(step, rows.codes, boosting.error_on_probabilities)).sum()
        else:  # Half the AIC, which also serves a node too small for folds.
            own = step.probabilities[0, rows.codes, np.arange(len(rows.codes))]
            error = done - rows.counts @ np.log(own.clip(1e-300))
        if error < least:
            best, least = done, error
        floor = 0 if folds else done + 1
        if done == MAX_ITERATIONS or done - best >= PATIENCE or least <= floor:
            break
    return steps[:best]


def row_errors(step: Step, codes: np.ndarray, on_probabilities: bool) -> np.ndarray:
    if on_probabilities:  # the absolute error, as in Weka's code; its help says the squared
        return 1 - step.probabilities[:, codes, np.arange(len(codes))]
    return step.probabilities.argmax(axis=1) != codes


def boost(rows: Rows, weights: np.ndarray, trimming: float) -> Iterator[Step]:
    """Boost one run for each row of `weights` side by side, so that all share each pass over the matrix."""
    classes = rows.scores.shape[1]
    boosted = boosted_classes(classes)
    rate = 1 if classes == 2 else (classes - 1) / classes
    targets = rows.codes == boosted[:, None]
    screen = Screen(rows.X)
    scores = np.tile(rows.scores.T, (len(weights), 1, 1))
    probabilities = softmax(scores, axis=1)
    while True:
        residual = targets - probabilities[:, boosted]
        response = np.where(targets, 1, -1) / np.maximum(1 - np.abs(residual), 1 / LARGEST_RESPONSE)
        weight = trimmed(weights[:, None] * residual / response, trimming)
        mean_response = (weight * response).sum(axis=2, keepdims=True)
        deviation = weight * (response - mean_response)
        features, useful = screen.best(weight, deviation)
        x = rows.X.T[features].astype(float)
        mean_x = (weight * x).sum(axis=2, keepdims=True)
        variance = (weight * (x - mean_x) ** 2).sum(axis=2)
        covariance = (deviation * (x - mean_x)).sum(axis=2)
        slopes = rate * np.divide(covariance, variance, out=np.zeros_like(variance), where=useful)
        intercepts = rate * mean_response[..., 0] - slopes * mean_x[..., 0]
        scores[:, boosted] += intercepts[..., None] + slopes[..., None] * x
        probabilities = softmax(scores, axis=1)
        yield Step(features[0], slopes[0], intercepts[0], probabilities)


def trimmed(weight: np.ndarray, trimming: float) -> np.ndarray:
    """Weights that sum to 1, without the lightest rows that together hold the share `trimming`."""
    if trimming:
        ascending = np.sort(weight, axis=-1)
        below = ascending.cumsum(axis=-1)
        lightest_kept = (below >= trimming * below[..., -1:]).argmax(axis=-1, keepdims=True)
        weight = weight * (weight >= np.take_along_axis(ascending, lightest_kept, axis=-1))
    weight = weight / weight.sum(axis=-1, keepdims=True).clip(1e-300)
    return weight * (weight > 1e-20)  # float32 is very slow near underflow


class Screen:
    """Finds the best one-variable regression among all features with two float32 matrix products."""

    def __init__(self, X: np.ndarray) -> None:
        # Centred on a value of each column, so that a constant one becomes exactly zero.
        centred = (X - X[0]).astype(np.float32, copy=False)
        centred -= centred.mean(axis=0)
        centred /= np.maximum(centred.max(axis=0), 1e-30)
        self.centred, self.squares = centred, centred**2

    def best(self, weight: np.ndarray, deviation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each regression, the feature that explains most, and whether it explains anything."""
        stacked = np.stack([weight, deviation], dtype=np.float32).reshape(2, -1, weight.shape[-1])
        mean, covariance = products(np.concatenate(stacked), self.centred).reshape(2, len(stacked[0]), -1)
        square = products(stacked[0], self.squares)
        variance = square - mean**2
        varies = variance > MIN_VARIANCE * square
        explained = np.divide(covariance**2, variance, out=np.zeros_like(variance), where=varies)
        shape = weight.shape[:-1]
        return explained.argmax(axis=1).reshape(shape), (explained.max(axis=1) > 0).reshape(shape)


def products(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    # BLAS repacks the matrix for a matrix product, which pays only with several vectors.
    return vectors @ matrix if len(vectors) > 3 else np.stack([vector @ matrix for vector in vectors])
