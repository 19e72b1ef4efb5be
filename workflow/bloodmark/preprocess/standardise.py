"""Imputing missing values and standardising."""

from typing import Literal

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.matrices import chunks, medians, moments
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored


@stored("standardise", "fill_ mean_ scale_")
class Standardise(Step):
    """Fills gaps with the training `mean` or `median`. With `scale`, divides by at least `min_spread`."""

    def __init__(self, fill: Literal["mean", "median"] | None, scale: bool, min_spread: float = 0) -> None:
        self.fill = fill
        self.rescale = scale
        self.min_spread = min_spread

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.fill_ = self.mean_ = self.scale_ = None
        if not self.fill and not self.rescale:
            return matrix
        count, mean, variance = moments(matrix)
        if self.fill:
            self.fill_ = np.nan_to_num(medians(matrix) if self.fill == "median" else mean).astype(np.float32)
            if count.min() < len(matrix):
                _, mean, variance = moments(self._impute(matrix))
        if self.rescale:
            scale = np.maximum(np.sqrt(variance).astype(np.float32), np.float32(self.min_spread))
            self.mean_, self.scale_ = mean.astype(np.float32), np.where(scale > 0, scale, np.float32(1))
        return self._scale(matrix)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return self._scale(self._impute(matrix))

    def _impute(self, matrix: np.ndarray) -> np.ndarray:
        if self.fill_ is not None:
            for rows in chunks(*matrix.shape):
                np.copyto(matrix[rows], self.fill_, where=np.isnan(matrix[rows]))
        return matrix

    def _scale(self, matrix: np.ndarray) -> np.ndarray:
        if self.scale_ is not None:
            matrix -= self.mean_
            matrix /= self.scale_
        return matrix
