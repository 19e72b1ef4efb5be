"""The default model: ridge discriminants on all and on few features, and a forest, blended on inner folds."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state

from bloodmark.matrices import chunks
from bloodmark.models.auto.ridge import Linear, dual_ridge, ridge
from bloodmark.models.auto.stacking import fit_blend
from bloodmark.models.base import Classifier, require_choice, require_range, shares
from bloodmark.models.forest import Forest
from bloodmark.models.registry import Context
from bloodmark.models.shared_work import SharedWork
from bloodmark.models.splitting import Split, grouped_folds
from bloodmark.storable import stored

# All of these were chosen on simulated cohorts, and none may be tuned to a real one.
FOLDS = 5
LIMIT = 2.5  # standard deviations; rare features and outliers would otherwise steer the linear members
VARIANCE_FLOOR = 0.1  # keeps a feature that few rows have from ranking high by chance
DENSE_PENALTIES = (0.1, 1.0)  # times the total variance of the features
PANELS = {4: 0.1, 16: 0.1, 64: 0.1, 256: 1.0}  # size: penalty for each row
FOREST_FEATURES = 128
SPREAD_WEIGHT = 0.7  # in choosing them, of a difference in spread beside one in mean
FOREST: dict[str, Any] = {  # of each fold
    "n_estimators": 24,
    "max_features": 0.25,
    "sampling": "stratified",
    "max_samples": 1500,
    "min_samples_leaf": 3,
}
FLOATS = [np.float32, np.float64]


@stored(
    "auto",
    "classes_ n_features_in_ mean_ scale_ weights_ intercepts_ forests_ forest_features_ forest_slope_ "
    "feature_importances_ chosen_",
)
class AutoClassifier(Classifier):
    """The members' scores on inner folds weigh and calibrate them.

    A member that picks features is the mean of its inner folds' models, which steadies the pick.
    Probabilities are for the class shares of the training rows, or for equal shares with `priors="equal"`.
    A feature is divided by its standard deviation, or by `least_spread` if that is more.
    """

    priors: str = "cohort"
    random_state: int | None = None
    least_spread: float = 0.0

    @property
    def keeps_class_shares(self) -> bool:
        return self.priors == "cohort"

    def check_parameters(self) -> None:
        require_choice("priors", self.priors, ("cohort", "equal"))
        require_range("least_spread", self.least_spread, 0)

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None, shared: SharedWork | None = None) -> Self:
        X, codes = self._training_data(X, y, dtype=FLOATS)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=FOLDS + 1).tolist()
        table = (shared or SharedWork(X)).derive(Clipped, self.least_spread)
        self.mean_, self.scale_ = table.mean, table.scale
        held_out = grouped_folds(codes, groups, FOLDS, seeds.pop())
        folds = held_out or [(np.arange(len(X)), np.arange(len(X)))]
        in_mean, in_spread = class_differences(table, codes, folds)
        linear = dict(dense_members(table, codes, folds)) | dict(
            panel_members(table.values, codes, folds, in_mean)
        )
        votes = self._grow_forests(table.values, codes, folds, in_mean + SPREAD_WEIGHT * in_spread, seeds)

        tested = np.concatenate([test for _, test in folds])
        scores = np.stack([*(member.scores for member in linear.values()), votes])
        blend = fit_blend(scores, codes[tested], groups[tested], held_out=bool(held_out))
        *slopes, self.forest_slope_ = blend.slopes.tolist()
        self.weights_ = np.tensordot(slopes, [member.weights for member in linear.values()], 1)
        self.intercepts_ = blend.offsets + np.dot(slopes, [member.intercepts for member in linear.values()])
        if self.priors == "cohort":
            self.intercepts_ += np.log(np.bincount(codes))

        used = [np.sqrt(sum(member.weights.T**2) * table.variance) for member in linear.values()]
        used.append(np.zeros(X.shape[1]))
        for forest, features in zip(self.forests_, self.forest_features_, strict=True):
            used[-1][features] += forest.feature_importances_
        self.feature_importances_ = shares(blend.weights @ [shares(member) for member in used])
        self.chosen_ = {"blend": dict(zip([*linear, "forest"], shares(blend.weights).tolist(), strict=True))}
        return self

    def _grow_forests(
        self, X: np.ndarray, codes: np.ndarray, folds: list[Split], merits: np.ndarray, seeds: list[int]
    ) -> np.ndarray:
        """One forest a fold, on the features of most merit there. Returns the held-out votes."""
        self.forest_features_ = [best_first(merit, FOREST_FEATURES) for merit in merits]
        self.forests_, votes = [], []
        for (train, test), features, seed in zip(folds, self.forest_features_, seeds, strict=False):
            forest = Forest(random_state=seed, **FOREST)
            forest.classes_, forest.n_features_in_ = np.unique(codes), len(features)
            self.forests_.append(forest.grow(X[np.ix_(train, features)], codes[train]))
            votes.append(forest.trees_.predict_proba(X[np.ix_(test, features)]))
        return np.concatenate(votes)

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_data(X, dtype=FLOATS)
        X = clip(X - self.mean_, self.scale_)
        forests = zip(self.forests_, self.forest_features_, strict=True)
        votes = np.mean([forest.trees_.predict_proba(X[:, features]) for forest, features in forests], axis=0)
        # Row by row in double precision, so that a row's sum is the same in any batch.
        linear = np.array([row @ self.weights_ for row in X])
        return softmax(linear + self.intercepts_ + self.forest_slope_ * votes, axis=1)


class Clipped:
    """The features in standard deviations, within LIMIT. No label enters, so permutations share it."""

    def __init__(self, X: np.ndarray, least_spread: float) -> None:
        self.mean = X.mean(axis=0)
        centred = X - self.mean
        spread = np.sqrt(mean_squares(centred))
        varies = (np.ptp(X, axis=0) > 0) & (spread > 1e-15)
        self.scale = np.divide(1, spread.clip(least_spread), out=np.zeros_like(spread), where=varies)
        self.values = clip(centred, self.scale)
        squares = mean_squares(self.values)
        self.variance = (squares - self.values.mean(axis=0) ** 2).clip(0)
        sizes = sum(np.abs(self.values[rows]).sum(axis=0) for rows in chunks(*X.shape)) / len(X)
        self.size_variance = (squares - sizes**2).clip(0)

    @cached_property
    def gram(self) -> np.ndarray:
        # Single precision halves the time, and the penalties dwarf its rounding.
        return self.values @ self.values.T


def mean_squares(X: np.ndarray) -> np.ndarray:
    """Of each column, without the copy of X that `var` makes."""
    return np.einsum("ij,ij->j", X, X) / len(X)


def clip(centred: np.ndarray, scale: np.ndarray) -> np.ndarray:
    centred *= scale
    return centred.clip(-LIMIT, LIMIT, out=centred).astype(np.float32, copy=False)


def class_differences(table: Clipped, codes: np.ndarray, folds: list[Split]) -> tuple[np.ndarray, np.ndarray]:
    """Folds x features: the share of variance between the training side's classes, of values and of their sizes."""
    X = table.values
    members = np.zeros((len(folds), codes.max() + 1, len(X)), dtype=np.float32)
    for fold, (train, _) in enumerate(folds):
        members[fold, codes[train], train] = 1
    sizes = members.sum(axis=2, keepdims=True)
    total = sizes.sum(axis=1, keepdims=True)
    contrasts = np.concatenate(
        (members / sizes - members.sum(axis=1, keepdims=True) / total) * np.sqrt(sizes / total)
    )

    def between(gaps: np.ndarray) -> np.ndarray:
        return (gaps**2).reshape(*members.shape[:2], -1).sum(axis=1)

    of_sizes = np.hstack([contrasts @ np.abs(X[:, columns]) for columns in chunks(*X.shape[::-1])])
    return (
        between(contrasts @ X) / (table.variance + VARIANCE_FLOOR),
        # A normal variable's size has 0.36 of its variance.
        between(of_sizes) / (table.size_variance + 0.36 * VARIANCE_FLOOR),
    )


def best_first(values: np.ndarray, most: int) -> np.ndarray:
    best = np.argpartition(-values, min(most, len(values)) - 1)[:most]
    return best[np.lexsort((best, -values[best]))]


def dense_members(table: Clipped, codes: np.ndarray, folds: list[Split]) -> Iterator[tuple[str, Linear]]:
    """Scored on the folds, then fitted on all rows."""
    X = table.values
    wide = X.shape[1] > len(X)
    solve, inputs = (dual_ridge, table.gram) if wide else (ridge, X)
    penalties = table.variance.sum() * np.array(DENSE_PENALTIES)
    whole = (np.arange(len(X)), np.arange(0))
    by_fold = [solve(inputs, codes, fold, penalties) for fold in [*folds, whole]]
    for penalty, (*fits, final) in zip(DENSE_PENALTIES, zip(*by_fold, strict=True), strict=True):
        weights = (final.weights.T.astype(np.float32) @ X).T if wide else final.weights
        scores = np.concatenate([fit.scores for fit in fits])
        yield f"all features, penalty {penalty:g}", Linear(scores, weights, final.intercepts)


def panel_members(
    X: np.ndarray, codes: np.ndarray, folds: list[Split], merits: np.ndarray
) -> Iterator[tuple[str, Linear]]:
    """Each fold's best features, penalised the less the better each separates the classes alone."""
    ranked = [best_first(merit, max(PANELS)) for merit in merits]
    columns = [X[:, best].astype(float) for best in ranked]
    for size, penalty in PANELS.items():
        fits, weights = [], np.zeros((X.shape[1], codes.max() + 1))
        for fold, values, merit, best in zip(folds, columns, merits, ranked, strict=True):
            panel = best[:size]
            emphasis = np.sqrt(len(panel) * shares(merit[panel]))
            fits += ridge(values[:, :size] * emphasis, codes, fold, [penalty * len(fold[0])])
            weights[panel] += fits[-1].weights * emphasis[:, None] / len(folds)
        scores = np.concatenate([fit.scores for fit in fits])
        yield (
            f"best {size} features",
            Linear(scores, weights, np.mean([fit.intercepts for fit in fits], axis=0)),
        )


def build(context: Context) -> AutoClassifier:
    # Counts arrive standardised, but for the barely detected ones, which must stay small.
    return AutoClassifier(least_spread=float(context.from_counts), random_state=context.seed)
