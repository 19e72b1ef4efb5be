"""A ridge discriminant on a few markers, which are chosen one by one and calibrated on inner folds."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from scipy.stats import rankdata

from bloodmark.errors import InputError
from bloodmark.matrices import highest
from bloodmark.models.base import Classifier, require_range, shares
from bloodmark.models.panel.reading import Reading
from bloodmark.models.registry import Context
from bloodmark.models.ridge import balanced
from bloodmark.models.shared_work import SharedWork
from bloodmark.models.splitting import grouped_folds
from bloodmark.models.stacking import fit_blend
from bloodmark.storable import stored

DEFAULT_MOST, LARGEST = 10, 100
TOLERANCE = 0.01  # of inner AUROC, within which a smaller panel keeps the score
FOLDS, CANDIDATES = 5, 200
PENALTY = 1.0  # as large as a marker's variance, which keeps the weights steady in small cohorts
MIN_DETECTED = 0.5  # of some class's samples, for a marker that an assay can be expected to see


class Path(NamedTuple):
    """The panels of 1, 2, 3... markers."""

    order: np.ndarray  # of the markers, as they were added
    weights: np.ndarray  # sizes x markers x classes, with zeros for the markers that a size lacks
    centre: np.ndarray

    def scores(self, Z: np.ndarray) -> np.ndarray:
        """Sizes x rows x classes."""
        return (Z[:, self.order] - self.centre) @ self.weights


def forward_path(Z: np.ndarray, detected: np.ndarray, codes: np.ndarray, most: int) -> Path:
    """Each step adds the marker that most lowers the penalised squared error."""
    share, roots, targets = balanced(codes)
    cross = ((roots * targets / len(Z)).T.astype(Z.dtype) @ Z).T.astype(float)
    seen = np.max([detected[codes == code].mean(axis=0) for code in range(codes.max() + 1)], axis=0)
    usable = seen >= MIN_DETECTED
    candidates = highest(
        np.where(usable, (cross**2).sum(axis=1), seen - 1), max(min(CANDIDATES, usable.sum()), most)
    )
    centre = share @ Z[:, candidates]
    design, cross = (Z[:, candidates] - centre) * roots, cross[candidates]
    products = design.T @ design / len(Z) + PENALTY * np.eye(len(candidates))
    unexplained, left = cross.copy(), products.copy()
    order: list[int] = []
    weights = np.zeros((most, most, cross.shape[1]))
    for size in range(1, most + 1):
        gains = (unexplained**2).sum(axis=1) / np.diag(left).clip(PENALTY)
        gains[order] = -1
        order.append(best := int(gains.argmax()))
        overlap = left[:, best] / left[best, best]
        unexplained -= np.outer(overlap, unexplained[best])
        left -= np.outer(overlap, left[best])
        weights[size - 1, :size] = np.linalg.solve(products[np.ix_(order, order)], cross[order])
    return Path(candidates[order], weights, centre[order])


def mean_auroc(scores: np.ndarray, codes: np.ndarray) -> float:
    """Of each class against the rest."""
    inside = np.eye(scores.shape[1])[codes]
    sizes = inside.sum(axis=0)
    ranks = (rankdata(scores, axis=0) * inside).sum(axis=0)
    return float(np.mean((ranks - sizes * (sizes + 1) / 2) / (sizes * (len(codes) - sizes)).clip(1)))


def read_all(X: np.ndarray, relative: bool) -> tuple[Reading, np.ndarray, np.ndarray]:
    reading = Reading(X, relative)
    return reading, reading.standardised(X).astype(np.float32), np.isfinite(X[:, reading.markers])


@stored("locked_panel", "classes_ n_features_in_ reading_ weights_ intercepts_ class_means_ chosen_")
class PanelClassifier(Classifier):
    """At most `size` markers. Without it, the fewest that keep the inner AUROC, up to ten.

    With `relative`, the input is log2 quantities, and each marker is divided by stable normalisers.
    """

    size_parameter = "size"

    size: int | None = None
    relative: bool = False
    random_state: int = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def keeps_class_shares(self) -> bool:
        return True

    def check_parameters(self) -> None:
        if self.size is not None:
            require_range("size", self.size, 1, LARGEST, whole=True)

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None, shared: SharedWork | None = None) -> Self:
        X, codes = self._training_data(X, y, dtype=[np.float32, np.float64], ensure_all_finite=False)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        reading, Z, detected = (shared or SharedWork(X)).derive(read_all, self.relative)
        if not detected.any():
            raise InputError("No feature is left to be a marker. Give the panel more features.")
        most = min(self.size or DEFAULT_MOST, Z.shape[1])
        path = forward_path(Z, detected, codes, most)
        folds = grouped_folds(codes, groups, FOLDS, self.random_state)
        inner = [
            forward_path(Z[train], detected[train], codes[train], most).scores(Z[test])
            for train, test in folds
        ]
        tested = np.concatenate([test for _, test in folds] or [np.arange(len(X))])
        scores = np.concatenate(inner or [path.scores(Z)], axis=1)
        self._search = Search(reading, path, scores, tested, codes, groups, Z[:, path.order], bool(folds))
        aurocs = np.array([mean_auroc(own, codes[tested]) for own in scores])
        fewest = 1 + int(np.argmax(aurocs >= aurocs.max() - TOLERANCE))
        return self._settle(most if self.size or not folds else fewest)

    def _settle(self, size: int) -> Self:
        reading, path, scores, tested, codes, groups, Z, held_out = self._search
        scores = scores[size - 1 : size]
        blend = fit_blend(scores, codes[tested], groups[tested], held_out, np.ones(1))
        log_priors = np.log(np.bincount(codes))
        self.reading_ = reading.of_markers(path.order[:size])
        self.weights_ = blend.slopes[0] * path.weights[size - 1, :size]
        self.intercepts_ = blend.offsets + log_priors - path.centre[:size] @ self.weights_
        self.class_means_ = np.array(
            [Z[codes == code, :size].mean(axis=0) for code in range(len(log_priors))]
        )
        self.held_out_probabilities_ = (
            blend.probabilities(scores, tested, len(Z), log_priors) if held_out else None
        )
        self.chosen_ = {"markers": size}
        return self

    def truncated(self, size: int) -> Self:
        """The panel that fitting with this `size` would have given."""
        smaller = copy(self)
        smaller.size = size
        return smaller._settle(min(size, len(self._search.path.order)))

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_data(X, dtype=np.float64, ensure_all_finite=False)
        Z = self.reading_.standardised(X)
        return softmax((Z[:, :, None] * self.weights_).sum(axis=1) + self.intercepts_, axis=1)

    @property
    def feature_importances_(self) -> np.ndarray:
        return shares(
            np.bincount(self.reading_.markers, np.linalg.norm(self.weights_, axis=1), self.n_features_in_)
        )

    @property
    def columns(self) -> np.ndarray:
        """Those of its input that it reads: the markers, then the normalisers."""
        return np.r_[self.reading_.markers, self.reading_.normalisers]

    def on_own_columns(self) -> Self:
        """The same model, for an input that holds only its `columns`."""
        markers, own = len(self.reading_.markers), np.arange(len(self.columns))
        other = self.with_reading(self.reading_.with_values(markers=own[:markers], normalisers=own[markers:]))
        other.n_features_in_ = len(own)
        return other

    def with_reading(self, reading: Reading) -> Self:
        other = copy(self)
        other.reading_ = reading
        return other


class Search(NamedTuple):
    """What a fit found for every size. It is not saved."""

    reading: Reading
    path: Path
    scores: np.ndarray  # sizes x tested rows x classes
    tested: np.ndarray
    codes: np.ndarray
    groups: np.ndarray
    levels: np.ndarray  # of the path's markers, standardised
    held_out: bool


def build(context: Context) -> PanelClassifier:
    return PanelClassifier(relative=context.input_type == "quantities", random_state=context.seed)
