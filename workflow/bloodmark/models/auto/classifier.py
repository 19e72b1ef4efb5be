"""The default model: ridge discriminants on all and on few features, and extra trees, blended on inner folds."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state

from bloodmark.matrices import chunks
from bloodmark.models.auto.normal_scores import NormalScores, interpolate
from bloodmark.models.base import Classifier, require_choice, require_range, shares
from bloodmark.models.forest import Forest
from bloodmark.models.registry import Context
from bloodmark.models.ridge import Linear, dual_ridge, ridge
from bloodmark.models.shared_work import SharedWork
from bloodmark.models.splitting import Split, grouped_folds
from bloodmark.models.stacking import fit_blend
from bloodmark.storable import stored


class Selection(NamedTuple):
    size: int
    power: float  # of a feature's merit, by which its penalty is divided
    penalty: float  # for each training row
    prior: float


# The same for every study. docs/models.md says on which cohorts they were chosen.
# A member's prior is its weight in the blend, relative to the others', before any inner score is seen.
FOLDS = 5
VARIANCE_FLOOR = 0.1  # keeps a feature that few rows have from ranking high by chance
DENSE_PENALTY, DENSE_PRIOR = 0.1, 2  # the penalty is times the total variance of the features
SELECTIONS = (Selection(512, 1, 1.0, 2), Selection(128, 3, 1.0, 1.5), Selection(4, 1, 0.1, 1))
FOREST_FEATURES, FOREST_PRIOR = 200, 2
SPREAD_WEIGHT = 0.7  # in choosing them, of a difference in spread beside one in mean
FOREST: dict[str, Any] = {  # of each fold
    "n_estimators": 28,
    "splitter": "random",
    "max_features": 0.2,
    "sampling": "all",
    "max_samples": 1500,
    "min_samples_leaf": 2,
}
FLOATS = [np.float32, np.float64]


def clipping_as_knots(state: dict[str, Any]) -> dict[str, Any]:
    """Version 1 standardised each feature and clipped it at 2.5, which is a line between two knots."""
    mean, scale = state["mean"].astype(float), state["scale"].astype(float)
    scores = np.outer([-2.5, 2.5], scale > 0)
    return state | {"knots": mean + scores / np.where(scale > 0, scale, 1), "scores": scores}


@stored(
    "auto",
    "classes_ n_features_in_ knots_ scores_ weights_ intercepts_ forests_ forest_features_ forest_slope_ "
    "feature_importances_ chosen_",
    upgrades=[clipping_as_knots],
)
class AutoClassifier(Classifier):
    """The members' scores on inner folds weigh and calibrate them.

    Each member is the mean of its inner folds' models. That steadies its pick of features, and keeps the scale
    on which it was calibrated.
    Probabilities are for the class shares of the training rows, or for equal shares with `priors="equal"`.
    Features enter as normal scores, shrunk where their standard deviation is under `least_spread`.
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
        table = (shared or SharedWork(X)).derive(NormalScores, self.least_spread)
        self.knots_, self.scores_ = table.knots, table.scores
        held_out = grouped_folds(codes, groups, FOLDS, seeds.pop())
        folds = held_out or [(np.arange(len(X)), np.arange(len(X)))]
        in_mean, in_spread = class_differences(table, codes, folds)
        linear = {"all features": dense_member(table, codes, folds)}
        linear |= selecting_members(table.values, codes, folds, in_mean)
        votes = self._grow_forests(table.values, codes, folds, in_mean + SPREAD_WEIGHT * in_spread, seeds)

        tested = np.concatenate([test for _, test in folds])
        scores = np.stack([*(member.scores for member in linear.values()), votes])
        priors = np.array([DENSE_PRIOR, *(selection.prior for selection in SELECTIONS), FOREST_PRIOR])
        blend = fit_blend(scores, codes[tested], groups[tested], bool(held_out), priors)
        *slopes, self.forest_slope_ = blend.slopes.tolist()
        self.weights_ = np.tensordot(slopes, [member.weights for member in linear.values()], 1)
        self.intercepts_ = blend.offsets + np.dot(slopes, [member.intercepts for member in linear.values()])
        prior_odds = np.log(np.bincount(codes)) * (self.priors == "cohort")
        self.intercepts_ += prior_odds
        self.held_out_probabilities_ = (
            blend.probabilities(scores, tested, len(X), prior_odds) if held_out else None
        )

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
        X = interpolate(self._new_data(X, dtype=FLOATS), self.knots_, self.scores_)
        forests = zip(self.forests_, self.forest_features_, strict=True)
        votes = np.mean([forest.trees_.predict_proba(X[:, features]) for forest, features in forests], axis=0)
        # Row by row in double precision, so that a row's sum is the same in any batch.
        linear = np.array([row @ self.weights_ for row in X])
        return softmax(linear + self.intercepts_ + self.forest_slope_ * votes, axis=1)


def class_differences(
    table: NormalScores, codes: np.ndarray, folds: list[Split]
) -> tuple[np.ndarray, np.ndarray]:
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


def dense_member(table: NormalScores, codes: np.ndarray, folds: list[Split]) -> Linear:
    X, penalty = table.values, DENSE_PENALTY * table.variance.sum()
    if X.shape[1] <= len(X):
        fits = [ridge(X, codes, fold, penalty) for fold in folds]
        return averaged(fits, [np.arange(X.shape[1])] * len(folds), X.shape[1])
    fits = [dual_ridge(table.gram, codes, fold, penalty) for fold in folds]
    on_rows = averaged(fits, [train for train, _ in folds], len(X))
    return on_rows._replace(weights=(on_rows.weights.T.astype(np.float32) @ X).T)


def selecting_members(
    X: np.ndarray, codes: np.ndarray, folds: list[Split], merits: np.ndarray
) -> Iterator[tuple[str, Linear]]:
    """Each fold's best features, penalised the less the better each separates the classes alone."""
    ranked = [best_first(merit, max(selection.size for selection in SELECTIONS)) for merit in merits]
    columns = [X[:, best].astype(float) for best in ranked]
    for size, power, penalty, _ in SELECTIONS:
        fits = []
        for fold, values, merit, best in zip(folds, columns, merits, ranked, strict=True):
            chosen = merit[best[:size]].astype(float)
            emphasis = np.sqrt(len(chosen) * shares(chosen**power))
            fit = ridge(values[:, :size] * emphasis, codes, fold, penalty * len(fold[0]))
            fits.append(fit._replace(weights=fit.weights * emphasis[:, None]))
        yield f"best {size} features", averaged(fits, [best[:size] for best in ranked], X.shape[1])


def averaged(fits: list[Linear], inputs: list[np.ndarray], width: int) -> Linear:
    """The mean of the folds' models, each of which weighs its own `inputs`, with all their held-out scores."""
    weights = np.zeros((width, fits[0].weights.shape[1]))
    for fit, own in zip(fits, inputs, strict=True):
        weights[own] += fit.weights / len(fits)
    intercepts = np.mean([fit.intercepts for fit in fits], axis=0)
    return Linear(np.concatenate([fit.scores for fit in fits]), weights, intercepts)


def build(context: Context) -> AutoClassifier:
    # Counts arrive standardised, but for the barely detected ones, which must stay small.
    return AutoClassifier(least_spread=float(context.from_counts), random_state=context.seed)
