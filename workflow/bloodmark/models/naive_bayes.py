"""Gaussian naive Bayes."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.naive_bayes import GaussianNB

from bloodmark.models.base import Classifier, require_range
from bloodmark.models.priors import Priors, class_priors
from bloodmark.storable import stored


@stored("gaussian_bayes", "classes_ n_features_in_ priors_ means_ variances_")
class NumericBayes(Classifier):
    """The default smoothing is far above scikit-learn's, whose 1e-9 lets one constant feature decide."""

    var_smoothing: float = 0.01
    priors: Priors = "balanced"

    def check_parameters(self) -> None:
        require_range("var_smoothing", self.var_smoothing, 0)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, classes = self._training_data(X, y, dtype=np.float64)
        self.priors_ = class_priors(self.priors, self.classes_, np.bincount(classes))
        fitted = GaussianNB(var_smoothing=self.var_smoothing).fit(X, classes)
        self.means_, self.variances_ = fitted.theta_, np.maximum(fitted.var_, np.finfo(float).eps)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self._new_data(X, dtype=np.float64)
        deviances = [
            (np.log(variance) + (X - mean) ** 2 / variance).sum(axis=1)
            for mean, variance in zip(self.means_, self.variances_, strict=True)
        ]
        return softmax(np.log(self.priors_) - np.column_stack(deviances) / 2, axis=1)

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.ptp(self.means_, axis=0) / np.sqrt(self.variances_.mean(axis=0))
