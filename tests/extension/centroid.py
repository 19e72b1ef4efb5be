"""Calls each sample by the nearest class mean."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from bloodmark.models.base import Classifier
from bloodmark.models.registry import Context
from bloodmark.storable import stored


@stored("centroid", "classes_ n_features_in_ means_")
class NearestCentroid(Classifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, codes = self._training_data(X, y)
        self.means_ = np.array([X[codes == code].mean(axis=0) for code in range(len(self.classes_))])
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return softmax(-cdist(self._new_data(X), self.means_), axis=1)

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.means_.std(axis=0)


def build(context: Context) -> NearestCentroid:
    return NearestCentroid()
