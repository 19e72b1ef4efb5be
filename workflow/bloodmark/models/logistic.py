"""Ridge logistic regression."""

from typing import Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from bloodmark.models.base import MatrixClassifier, require_choice, require_range
from bloodmark.models.gram import row_space
from bloodmark.models.registry import Context


class RidgeLogistic(MatrixClassifier, BaseEstimator):
    """scikit-learn's solution, found in the samples' own space, where the ridge penalty is the same."""

    def __init__(self, C: float = 1.0, class_weight: str | None = "balanced"):
        self.C = C
        self.class_weight = class_weight

    def check_parameters(self) -> None:
        require_range("C", self.C, 1e-12)
        if self.class_weight is not None and not isinstance(self.class_weight, dict):
            require_choice("class_weight", self.class_weight, ["balanced"])

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, codes = self._training_data(X, y, dtype=[np.float64, np.float32])
        space = row_space(X)
        solved = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=2000)
        solved.fit(space.coordinates, self.classes_[codes])
        self.coef_ = space.feature_weights(solved.coef_, X)
        self.intercept_ = solved.intercept_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        scores = self._new_data(X) @ self.coef_.T + self.intercept_
        return expit(np.hstack([-scores, scores])) if len(self.classes_) == 2 else softmax(scores, axis=1)

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.linalg.norm(self.coef_, axis=0)


def build(context: Context) -> RidgeLogistic:
    return RidgeLogistic()
