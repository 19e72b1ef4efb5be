"""The fragmentation paper's Model 0: KmerFIDF, linear discriminants, a random forest."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from bloodmark.matrices import MILLION, MIN_COUNT_SPREAD
from bloodmark.models.base import Classifier, require_range
from bloodmark.models.forest import Forest
from bloodmark.models.gram import RowSpace, row_space
from bloodmark.models.kmerfidf import KmerFIDF
from bloodmark.models.registry import Context
from bloodmark.models.shared_work import SharedWork
from bloodmark.models.splitting import grouped_folds
from bloodmark.storable import stored


@stored("lda_scale", "fidf unit mean scale")
@dataclass
class DiscriminantScale:
    """Standardised values. Counts are first weighted by KmerFIDF, as log2 of parts per million."""

    fidf: KmerFIDF | None = None
    unit: float = 1.0  # one part per million
    mean: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0

    def transform(self, X: np.ndarray) -> np.ndarray:
        if self.fidf is not None:
            X = np.log2(1 + self.fidf.transform(X) / self.unit)
        return (X - self.mean) / self.scale


def scale_and_rotate(X: np.ndarray, counts: bool) -> tuple[DiscriminantScale, np.ndarray, RowSpace]:
    """The fitted scale, the rows on it, and the space that they span."""
    if counts:
        fidf = KmerFIDF().fit(X)
        weighted = fidf.transform(X)
        unit = float(weighted.sum(axis=1).mean()) / MILLION or 1.0
        X = np.log2(1 + weighted / unit)
        scale = DiscriminantScale(fidf, unit, X.mean(axis=0), np.maximum(X.std(axis=0), MIN_COUNT_SPREAD))
    else:
        scaler = StandardScaler().fit(X)
        scale = DiscriminantScale(mean=scaler.mean_.astype(X.dtype), scale=scaler.scale_.astype(X.dtype))
    X = (X - scale.mean) / scale.scale
    return scale, X, row_space(X)


class EqualisedForest(Forest):
    """Each tree draws as many rows as there are, with every class equally likely."""

    def _row_weights(self, members: list[np.ndarray], random: np.random.RandomState) -> np.ndarray:
        chances = np.empty(sum(map(len, members)))
        for rows in members:
            chances[rows] = 1 / (len(members) * len(rows))
        return random.multinomial(len(chances), chances).astype(float)


@stored("lda_forest", "classes_ n_features_in_ scaling_ coef_ trees_")
class LdaForest(Classifier):
    """A forest on shrinkage-LDA scores.

    With more features than samples the discriminants separate any training set perfectly, so the forest
    learns from scores of inner held-out folds, which look like those of new samples.
    """

    counts: bool = False
    shrinkage: float = 0.5
    n_estimators: int = 100
    random_state: int = 0

    def check_parameters(self) -> None:
        require_range("shrinkage", self.shrinkage, 0, 1)
        require_range("n_estimators", self.n_estimators, 1, whole=True)

    def fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None, shared: SharedWork | None = None
    ) -> Self:
        X, y = self._training_data(X, y, dtype=[np.float64, np.float32])
        self.scaling_, X, space = (shared or SharedWork(X)).derive(scale_and_rotate, self.counts)
        whole = self._discriminants(space.coordinates, y)
        self.coef_, scores = space.feature_weights(whole, X), space.coordinates @ whole.T
        for train, test in grouped_folds(y, groups, 5, self.random_state):
            scores[test] = space.coordinates[test] @ self._discriminants(space.coordinates[train], y[train]).T
        # On one or two noisy scores, small leaves would only trace the noise.
        leaf = max(1, np.unique(y, return_counts=True)[1].min() // 3)
        forest = EqualisedForest(
            self.n_estimators,
            max_features=None,  # each class has one score that tells it, which a tree must be able to choose
            min_samples_leaf=leaf,
            random_state=self.random_state,
        )
        forest.n_features_in_ = scores.shape[1]
        # Of two classes, a higher score never speaks for the first, whatever a few held-out rows suggest.
        self.trees_ = forest.grow(scores.astype(np.float32), y, rising=len(self.classes_) == 2).trees_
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
        return self.trees_.predict_proba(X @ self.coef_.T)

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.linalg.norm(self.coef_, axis=0)


def build(context: Context) -> LdaForest:
    return LdaForest(counts=context.input_type == "counts", random_state=context.seed)
