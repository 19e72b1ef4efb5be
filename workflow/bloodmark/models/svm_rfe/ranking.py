"""Recursive feature elimination with an RBF SVM and correlation bias reduction (Yan and Zhang 2015)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from bloodmark.storable import stored

CONSTANT_BELOW = 1e-5
# Correlations cost the square of the features, so rounds with more than this only drop their worse half.
MAX_FEATURES_TO_CORRELATE = 4000


@stored("rbf_machines", "coefficients intercepts gamma")
@dataclass(frozen=True)
class Machines:
    """SVMs on the same rows and features: one for two classes, else one for each class against the rest."""

    coefficients: np.ndarray  # rows x SVMs, signed
    intercepts: np.ndarray
    gamma: float

    @classmethod
    def fit(cls, svm: SVC, X: np.ndarray, y: np.ndarray, gamma: float) -> Self:
        targets = binary_targets(y)
        coefficients, intercepts = np.zeros((len(y), len(targets))), np.zeros(len(targets))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for column, target in enumerate(targets):
                svm.fit(X, target)
                coefficients[svm.support_, column], intercepts[column] = svm.dual_coef_[0], svm.intercept_[0]
        return cls(coefficients, intercepts, gamma)

    def decide(self, distances: np.ndarray) -> np.ndarray:
        """Decision values of new rows, from their squared distances to the training rows."""
        return np.exp(-self.gamma * distances) @ self.coefficients + self.intercepts


def squared_distances(X: np.ndarray) -> np.ndarray:
    distances = X @ X.T
    lengths = distances.diagonal().copy()
    distances *= -2
    distances += lengths
    distances += lengths[:, None]
    return distances


def binary_targets(y: np.ndarray) -> list[np.ndarray]:
    classes = np.unique(y)
    return [(y == label).astype(int) for label in (classes[1:] if len(classes) == 2 else classes)]


def spared(batch: np.ndarray, survivors: np.ndarray, correlated: np.ndarray) -> np.ndarray:
    """Which of a batch, given best first, stay because their whole correlated group would go otherwise."""
    links = correlated[batch]
    within = links[:, batch]
    unrepresented = within.any(axis=1) & ~links[:, survivors].any(axis=1)
    keep = np.zeros(len(batch), dtype=bool)
    for member in np.flatnonzero(unrepresented):
        keep[member] = not keep[within[member]].any()
    return keep


@dataclass(frozen=True)
class Elimination:
    C: float = 1.0
    gamma: float | None = None
    class_weight: str | None = None
    halve_above: int = 60
    correlation: float = 0.9

    def gamma_for(self, features: int) -> float:
        return self.gamma or 1 / features

    def train(self, distances: np.ndarray, y: np.ndarray, features: int) -> Machines:
        gamma = self.gamma_for(features)
        kernel = -gamma * distances
        np.exp(kernel, out=kernel)
        return Machines.fit(
            SVC(C=self.C, kernel="precomputed", class_weight=self.class_weight), kernel, y, gamma
        )

    def rank(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, dict[int, Machines]]:
        """Columns from best to worst, and the SVMs met on the way by their number of features."""
        from bloodmark.models.svm_rfe.criterion import criterion  # numba, which only fitting needs

        varies = X.std(axis=0) > CONSTANT_BELOW
        order = np.argsort(~varies, kind="stable")
        remaining = int(varies.sum())
        machines: dict[int, Machines] = {}
        correlated, place = None, np.zeros(X.shape[1], dtype=int)
        while remaining > 1:
            alive = order[:remaining].copy()
            values = np.take(X, alive, axis=1).astype(np.float64, copy=False)
            values -= values.mean(axis=0)
            distances = squared_distances(values)
            machines[remaining] = fitted = self.train(distances, y, remaining)
            best_first = np.argsort(
                -criterion(values, fitted.coefficients, distances, fitted.gamma), kind="stable"
            )
            ranked = alive[best_first]
            staying = remaining - max(1, min(remaining // 2, remaining - self.halve_above))
            survivors, batch = ranked[:staying], ranked[staying:]
            keep = np.zeros(len(batch), dtype=bool)
            if len(batch) > 1 and remaining <= MAX_FEATURES_TO_CORRELATE:
                if correlated is None:
                    correlated, place[alive] = self.correlated_pairs(values), np.arange(remaining)
                keep = spared(place[batch], place[survivors], correlated)
            order[:remaining] = np.concatenate([survivors, batch[keep], batch[~keep]])
            remaining = staying + int(keep.sum())
        return order, machines

    def correlated_pairs(self, centred: np.ndarray) -> np.ndarray:
        unit = (centred / np.linalg.norm(centred, axis=0)).astype(np.float32)
        pairs = np.minimum(np.abs(unit.T @ unit), 1) > self.correlation
        np.fill_diagonal(pairs, False)
        return pairs

    def decisions_by_size(
        self, X: np.ndarray, y: np.ndarray, new: np.ndarray, trained: dict[int, Machines]
    ) -> np.ndarray:
        """Decision values for `new` from the first 1, 2, ... columns, reusing the SVMs already `trained`."""
        X, new = X.astype(np.float64), new.astype(np.float64)
        distances = np.zeros((len(new), len(X)))
        decisions = []
        for size in range(1, X.shape[1] + 1):
            distances += np.subtract.outer(new[:, size - 1], X[:, size - 1]) ** 2
            machines = trained.get(size) or self.train(squared_distances(X[:, :size]), y, size)
            decisions.append(machines.decide(distances))
        return np.array(decisions)
