"""The fragmentation paper's Model 0: KmerFIDF, linear discriminants, a random forest."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bloodmark.models.base import MatrixClassifier, require_range
from bloodmark.models.gram import row_space
from bloodmark.models.kmerfidf import KmerFIDF
from bloodmark.models.registry import Context
from bloodmark.models.splitting import grouped_folds
from bloodmark.tables.normalisers import MILLION
from bloodmark.tables.preprocessing import LEAST_COUNT_SPREAD


class LogScaler(TransformerMixin, BaseEstimator):
    """The scale that other models get counts on: log2 of parts per million, standardised."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        self.unit_ = float(X.sum(axis=1).mean()) / MILLION or 1.0
        logs = np.log2(1 + X / self.unit_)
        self.mean_, self.scale_ = logs.mean(axis=0), np.maximum(logs.std(axis=0), LEAST_COUNT_SPREAD)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (np.log2(1 + X / self.unit_) - self.mean_) / self.scale_


class LdaForest(MatrixClassifier, BaseEstimator):
    """A forest on shrinkage-LDA scores.

    With more features than samples the discriminants separate any training set perfectly, so the forest
    learns from scores of inner held-out folds, which look like those of new samples.
    """

    def __init__(
        self, counts: bool = False, shrinkage: float = 0.5, n_estimators: int = 100, random_state: int = 0
    ):
        self.counts = counts
        self.shrinkage = shrinkage
        self.n_estimators = n_estimators
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_range("shrinkage", self.shrinkage, 0, 1)
        require_range("n_estimators", self.n_estimators, 1, whole=True)

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X, y = self._training_data(X, y, dtype=[np.float64, np.float32])
        self.scaling_ = make_pipeline(KmerFIDF(), LogScaler()) if self.counts else StandardScaler()
        X = self.scaling_.fit_transform(X)
        space = row_space(X)
        whole = self._discriminants(space.coordinates, y)
        self.coef_, scores = space.feature_weights(whole, X), space.coordinates @ whole.T
        for train, test in grouped_folds(y, groups, 5, self.random_state):
            scores[test] = space.coordinates[test] @ self._discriminants(space.coordinates[train], y[train]).T
        # On one or two noisy scores, small leaves would only trace the noise.
        leaf = max(1, np.unique(y, return_counts=True)[1].min() // 3)
        # Of two classes, a higher score never speaks for the first, whatever a few held-out rows suggest.
        rising = [1] if len(self.classes_) == 2 else None
        self.forest_ = RandomForestClassifier(
            self.n_estimators,
            max_features=None,  # each class has one score that tells it, which a tree must be able to choose
            min_samples_leaf=leaf,
            class_weight="balanced",
            monotonic_cst=rising,
            random_state=self.random_state,
        ).fit(scores, y)
        return self

    def _discriminants(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Directions on which inner folds and new samples score alike.

        LDA's intercepts and scale follow the number of training rows, and would move every new sample past the
        forest's thresholds.
        """
        if len(y) == len(self.classes_):  # no spread within classes to weigh by
            weights = X[np.argsort(y)] if len(y) > 2 else np.diff(X[np.argsort(y)], axis=0)
        else:
            priors = np.full(len(self.classes_), 1 / len(self.classes_))
            # The target is the mean variance of all the features, and X has that variance in fewer columns.
            pull = self.shrinkage * X.shape[1] / self.n_features_in_
            lda = LinearDiscriminantAnalysis(
                solver="lsqr", shrinkage=pull / (1 - self.shrinkage + pull), priors=priors
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Only one sample available")
                lda.fit(X, y)
            # Times the ridge that was added, which puts them on the scale of the class means.
            weights = lda.coef_ * np.diag(lda.covariance_).mean() * (lda.shrinkage or 1)
        return weights - weights.mean(axis=0) if len(weights) > 1 else weights

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self._new_data(X)
        X = self.scaling_.transform(X)
        return self.forest_.predict_proba(X @ self.coef_.T)

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.linalg.norm(self.coef_, axis=0)


def build(context: Context) -> LdaForest:
    return LdaForest(counts=context.takes == "counts", random_state=context.seed)
