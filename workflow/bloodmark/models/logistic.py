"""Ridge logistic regression."""

from typing import Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from bloodmark.models.base import Classifier, require_choice, require_range
from bloodmark.models.gram import row_space
from bloodmark.models.registry import Context
from bloodmark.models.shared_work import SharedWork
from bloodmark.storable import stored


@stored("logistic", "classes_ n_features_in_ coef_ intercept_")
class RidgeLogistic(Classifier):
    """scikit-learn's solution, found in the samples' own space, where the ridge penalty is the same."""

    C: float = 1.0
    class_weight: str | None = "balanced"

    def check_parameters(self) -> None:
        require_range("C", self.C, 1e-12)
        if self.class_weight is not None and not isinstance(self.class_weight, dict):
            require_choice("class_weight", self.class_weight, ["balanced"])

    def fit(self, X: np.ndarray, y: np.ndarray, shared: SharedWork | None = None) -> Self:
        X, codes = self._training_data(X, y, dtype=[np.float64, np.float32])
        space = (shared or SharedWork(X)).derive(row_space)
        solved = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=2000)
        solved.fit(space.coordinates, self.classes_[codes])
        self.coef_ = space.feature_weights(solved.coef_, X)
        self.intercept_ = solved.intercept_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return logit_probabilities(self._new_data(X) @ self.coef_.T + self.intercept_)

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.linalg.norm(self.coef_, axis=0)


def logit_probabilities(scores: np.ndarray) -> np.ndarray:
    """From a column of scores for each class, or from one column of log odds for two classes."""
    return expit(np.hstack([-scores, scores])) if scores.shape[1] == 1 else softmax(scores, axis=1)


def build(context: Context) -> RidgeLogistic:
    return RidgeLogistic()
