"""Ridge logistic regression."""

from typing import Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from bloodmark.models.gram import row_space
from bloodmark.models.registry import Context


class RidgeLogistic(ClassifierMixin, BaseEstimator):
    """scikit-learn's solution, found in the samples' own space, where the ridge penalty is the same."""

    def __init__(self, C: float = 1.0, class_weight: str | None = "balanced"):
        self.C = C
        self.class_weight = class_weight

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        space = row_space(X)
        solved = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=2000)
        solved.fit(space.coordinates, y)
        self.classes_ = solved.classes_
        self.coef_ = space.feature_weights(solved.coef_, X)
        self.intercept_ = solved.intercept_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return expit(np.hstack([-scores, scores])) if len(self.classes_) == 2 else softmax(scores, axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.linalg.norm(self.coef_, axis=0)


def build(context: Context) -> RidgeLogistic:
    return RidgeLogistic()
