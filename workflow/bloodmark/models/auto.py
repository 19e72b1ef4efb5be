"""The default model: ridge discriminants on all and on few features, and a forest, blended on inner folds."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from bloodmark.models.base import MatrixClassifier, require_choice, shares
from bloodmark.models.forest import Forest
from bloodmark.models.gram import per_array, row_space
from bloodmark.models.registry import Context
from bloodmark.models.splitting import Split, grouped_folds
from bloodmark.models.stacking import fit_blend

FOLDS = 5
LIMIT = 2.5  # standard deviations; rare features and outliers would otherwise steer the linear members
DENSE_PENALTIES = (0.1, 1.0)  # times the total variance of the features
PANELS = {4: 0.1, 16: 0.1, 64: 0.1, 256: 1.0}  # size: penalty for each row
FOREST_FEATURES = 128
FOREST = {"n_estimators": 24, "sampling": "stratified", "max_samples": 1500, "min_samples_leaf": 2}  # a fold
FLOATS = [np.float32, np.float64]


class Clipped(NamedTuple):
    mean: np.ndarray
    scale: np.ndarray
    values: np.ndarray
    variance: np.ndarray


class Linear(NamedTuple):
    """A member's scores for the inner test rows, and its mean weights (features x classes) over the folds."""

    scores: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray


class AutoClassifier(MatrixClassifier, BaseEstimator):
    """Each member is the mean of its inner folds' models, whose held-out scores weigh and calibrate it.

    Probabilities are for the class shares of the training rows, or for equal shares with `priors="equal"`.
    """

    def __init__(self, priors: str = "cohort", random_state: int | None = None) -> None:
        self.priors = priors
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_choice("priors", self.priors, ("cohort", "equal"))

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, codes = self._training_data(X, y, dtype=FLOATS)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=FOLDS + 1).tolist()
        self.mean_, self.scale_, X, variance = clipped(X)
        held_out = grouped_folds(codes, groups, FOLDS, seeds.pop())
        folds = held_out or [(np.arange(len(X)), np.arange(len(X)))]
        separation = class_separation(X, codes, folds) / (variance + 0.1)
        ranked = [best_first(row, max(*PANELS, FOREST_FEATURES)) for row in separation]

        linear = dict(dense_members(X, codes, folds)) | dict(
            panel_members(X, codes, folds, separation, ranked)
        )
        self.forest_features_ = [best[:FOREST_FEATURES] for best in ranked]
        self.forests_, forest_scores = [], []
        for (train, test), features, seed in zip(folds, self.forest_features_, seeds, strict=False):
            forest = Forest(random_state=seed).set_params(**FOREST)
            self.forests_.append(forest.fit(X[np.ix_(train, features)], codes[train]))
            forest_scores.append(forest.predict_proba(X[np.ix_(test, features)]))

        tested = np.concatenate([test for _, test in folds])
        scores = np.stack([*(member.scores for member in linear.values()), np.concatenate(forest_scores)])
        blend = fit_blend(scores, codes[tested], groups[tested], held_out=bool(held_out))
        *slopes, self.forest_slope_ = blend.slopes.tolist()
        self.weights_ = np.tensordot(slopes, [member.weights for member in linear.values()], 1)
        self.intercepts_ = blend.offsets + np.dot(slopes, [member.intercepts for member in linear.values()])
        if self.priors == "cohort":
            self.intercepts_ += np.log(np.bincount(codes))

        used = [np.sqrt((member.weights**2).sum(axis=1) * variance) for member in linear.values()]
        used.append(np.zeros(X.shape[1]))
        for forest, features in zip(self.forests_, self.forest_features_, strict=True):
            used[-1][features] += forest.feature_importances_
        self.feature_importances_ = shares(blend.weights @ [shares(member) for member in used])
        self.chosen_ = {"blend": dict(zip([*linear, "forest"], shares(blend.weights).tolist(), strict=True))}
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = clip(self._new_data(X, dtype=FLOATS), self.mean_, self.scale_)
        forests = zip(self.forests_, self.forest_features_, strict=True)
        votes = np.mean([forest.predict_proba(X[:, features]) for forest, features in forests], axis=0)
        # Row by row in double precision, so that a row's sum is the same in any batch.
        linear = np.array([row @ self.weights_ for row in X])
        return softmax(linear + self.intercepts_ + self.forest_slope_ * votes, axis=1)


def clip(X: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    values = X - mean
    values *= scale
    return values.clip(-LIMIT, LIMIT, out=values).astype(np.float32, copy=False)


@per_array
def clipped(X: np.ndarray) -> Clipped:
    mean, spread = X.mean(axis=0), X.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=(np.ptp(X, axis=0) > 0) & (spread > 1e-30))
    values = clip(X, mean, scale)
    return Clipped(mean, scale, values, values.var(axis=0))


def class_separation(X: np.ndarray, codes: np.ndarray, folds: list[Split]) -> np.ndarray:
    """Folds x features: the variance between the class means of each training side, from one pass over X."""
    members = np.zeros((len(folds), codes.max() + 1, len(X)), dtype=np.float32)
    for fold, (train, _) in enumerate(folds):
        members[fold, codes[train], train] = 1
    sizes = members.sum(axis=2, keepdims=True)
    rows = sizes.sum(axis=1, keepdims=True)
    contrasts = (members / sizes - members.sum(axis=1, keepdims=True) / rows) * np.sqrt(sizes / rows)
    return ((np.concatenate(contrasts) @ X) ** 2).reshape(*members.shape[:2], -1).sum(axis=1)


def best_first(values: np.ndarray, most: int) -> np.ndarray:
    best = np.argpartition(-values, min(most, len(values)) - 1)[:most]
    return best[np.lexsort((best, -values[best]))]


def ridge(
    X: np.ndarray, codes: np.ndarray, fold: Split, penalties: Sequence[float]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Least squares on the class indicators, classes weighted equally: test scores, weights, intercepts."""
    train, test = fold
    sizes = np.bincount(codes[train])
    weight = (len(train) / len(sizes) / sizes)[codes[train], None]
    centre = np.average(X[train], axis=0, weights=weight[:, 0])
    design = (X[train] - centre) * np.sqrt(weight)
    targets = (np.eye(len(sizes))[codes[train]] - 1 / len(sizes)) * np.sqrt(weight)
    wide = X.shape[1] > len(train)
    products = design @ design.T if wide else design.T @ design
    for penalty in penalties:
        factor = cho_factor(products + (penalty + 1e-9) * np.eye(len(products)), check_finite=False)
        weights = design.T @ cho_solve(factor, targets) if wide else cho_solve(factor, design.T @ targets)
        yield (X[test] - centre) @ weights, weights, -centre @ weights


def averaged(fits: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Linear:
    scores, weights, intercepts = zip(*fits, strict=True)
    return Linear(np.concatenate(scores), np.mean(weights, axis=0), np.mean(intercepts, axis=0))


def dense_members(X: np.ndarray, codes: np.ndarray, folds: list[Split]) -> Iterator[tuple[str, Linear]]:
    space = row_space(X)
    penalties = space.coordinates.var(axis=0).sum() * np.array(DENSE_PENALTIES)
    by_fold = [list(ridge(space.coordinates, codes, fold, penalties)) for fold in folds]
    for penalty, fits in zip(DENSE_PENALTIES, zip(*by_fold, strict=True), strict=True):
        member = averaged(fits)
        weights = space.feature_weights(member.weights.T, X).T
        yield f"all features, penalty {penalty:g}", member._replace(weights=weights)


def panel_members(
    X: np.ndarray, codes: np.ndarray, folds: list[Split], separation: np.ndarray, ranked: list[np.ndarray]
) -> Iterator[tuple[str, Linear]]:
    """Each fold's best features, penalised the less the better each separates the classes alone."""
    columns = [X[:, best].astype(float) for best in ranked]
    for size, penalty in PANELS.items():
        fits = []
        for fold, values, strength, best in zip(folds, columns, separation, ranked, strict=True):
            panel = best[:size]
            emphasis = np.sqrt(len(panel) * shares(strength[panel]))
            scores, weights, intercepts = next(
                ridge(values[:, :size] * emphasis, codes, fold, [penalty * len(fold[0])])
            )
            spread_out = np.zeros((X.shape[1], weights.shape[1]))
            spread_out[panel] = weights * emphasis[:, None]
            fits.append((scores, spread_out, intercepts))
        yield f"best {size} features", averaged(fits)


def build(context: Context) -> AutoClassifier:
    return AutoClassifier(random_state=context.seed)
