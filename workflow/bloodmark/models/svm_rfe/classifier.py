"""An RBF SVM on the best few features by SVM-RFE, their number chosen on inner folds."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from bloodmark.errors import InputError
from bloodmark.models.base import Classifier, require_range
from bloodmark.models.registry import Context
from bloodmark.models.splitting import grouped_folds
from bloodmark.models.svm_rfe.ranking import Elimination, Machines
from bloodmark.storable import stored


@stored(
    "svm_rfe",
    "classes_ n_features_in_ panel_ support_vectors_ machines_ sharpness_ feature_importances_ chosen_",
)
class SvmRfe(Classifier):
    """SVM-RFE with correlation bias reduction. docs/models.md explains the parameters."""

    C: float = 1.0
    gamma: float | None = None
    balanced: bool = True
    halve_above: int = 60
    correlation: float = 0.9
    max_features: int = 60
    inner_folds: int = 5
    max_rows: int = 1000
    random_state: int = 0

    def check_parameters(self) -> None:
        for name, least in {"halve_above": 1, "max_features": 1, "inner_folds": 2, "max_rows": 10}.items():
            require_range(name, getattr(self, name), least, whole=True)
        require_range("correlation", self.correlation, 0, 1)
        require_range("C", self.C, 1e-9)
        if self.gamma is not None:
            require_range("gamma", self.gamma, 1e-9)
        if not isinstance(self.balanced, bool):
            raise InputError(f"The model parameter balanced cannot be {self.balanced!r}. Give true or false.")

    def elimination(self) -> Elimination:
        class_weight = "balanced" if self.balanced else None
        return Elimination(self.C, self.gamma, class_weight, self.halve_above, self.correlation)

    def rows_to_rank(self, y: np.ndarray, groups: np.ndarray) -> np.ndarray | slice:
        """Ranking fits hundreds of SVMs, each at a cost of the rows squared."""
        if len(y) <= self.max_rows:
            return slice(None)
        return spread_sample(y, groups, self.max_rows, self.random_state)

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, y = self._training_data(X, y, dtype=[np.float64, np.float32])
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        elimination = self.elimination()
        rows = self.rows_to_rank(y, groups)
        self.ranking_, _ = elimination.rank(X[rows], y[rows])
        self._choose_size(elimination, X[rows], y[rows], groups[rows])

        size = self.chosen_["features"]
        svm = {"C": self.C, "gamma": elimination.gamma_for(size), "class_weight": elimination.class_weight}
        self.panel_ = self.ranking_[:size]
        machines = Machines.fit(SVC(**svm), X[:, self.panel_], y, elimination.gamma_for(size))
        support = machines.coefficients.any(axis=1)
        self.support_vectors_ = X[support][:, self.panel_].astype(np.float64)
        self.machines_ = replace(machines, coefficients=machines.coefficients[support])
        self.feature_importances_ = 1 / (np.argsort(self.ranking_) + 1)
        return self

    def _choose_size(
        self, elimination: Elimination, X: np.ndarray, y: np.ndarray, groups: np.ndarray
    ) -> None:
        """Each inner fold ranks for itself: a ranking that has seen the rows flatters large panels."""
        most = min(self.max_features, X.shape[1])
        folds = grouped_folds(y, groups, self.inner_folds, self.random_state)
        if not folds:
            self.chosen_: dict[str, Any] = {"features": most}
            self.sharpness_ = 1.0
            return
        parts = []
        for train, test in folds:
            order, trained = elimination.rank(X[train], y[train])
            best = X[:, order[:most]]
            parts.append(elimination.decisions_by_size(best[train], y[train], best[test], trained))
        scores = class_scores(np.concatenate(parts, axis=1))
        truth = np.concatenate([y[test] for _, test in folds])
        weights = compute_sample_weight(elimination.class_weight, truth)
        accuracy = np.average(scores.argmax(axis=2) == truth, axis=1, weights=weights).round(12)
        self.chosen_ = {"features": int(accuracy.argmax()) + 1, "inner_accuracy": accuracy.tolist()}
        self.sharpness_ = fit_sharpness(scores[accuracy.argmax()], truth, weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        panel = self._new_data(X)[:, self.panel_]
        decisions = self.machines_.decide(cdist(panel, self.support_vectors_, "sqeuclidean"))
        return softmax(self.sharpness_ * class_scores(decisions), axis=1)


def class_scores(decisions: np.ndarray) -> np.ndarray:
    """One score for each class on the last axis, where two classes have one decision value."""
    return np.concatenate([-decisions, decisions], axis=-1) / 2 if decisions.shape[-1] == 1 else decisions


def fit_sharpness(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> float:
    """The inverse temperature that best turns held-out scores into probabilities, leaving decisions alone."""

    def loss(sharpness: float) -> float:
        return -weights @ log_softmax(sharpness * scores, axis=1)[np.arange(len(truth)), truth]

    return float(minimize_scalar(loss, bounds=(0.1, 10)).x)


def spread_sample(y: np.ndarray, groups: np.ndarray, size: int, seed: int) -> np.ndarray:
    """About `size` rows in the classes' proportions, drawn in turns so that few groups are left out."""
    rng = np.random.default_rng(seed)
    drawn = []
    for label in np.unique(y):
        rows = rng.permutation(np.flatnonzero(y == label))
        by_group = np.argsort(groups[rows], kind="stable")
        in_order = groups[rows][by_group]
        turn = np.empty(len(rows), dtype=int)
        turn[by_group] = np.arange(len(rows)) - np.searchsorted(in_order, in_order)
        drawn.append(rows[np.argsort(turn, kind="stable")][: max(10, size * len(rows) // len(y))])
    return np.sort(np.concatenate(drawn))


def build(context: Context) -> SvmRfe:
    return SvmRfe(random_state=context.seed)
