"""Logarithms of skewed concentrations."""

from copy import copy
from typing import Self

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.matrices import chunks, moments
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored

STRONG_SKEW = 1


@stored("log_skewed", "logged_ floor_")
class LogSkewed(Step):
    """log2 of positive features with a long tail, so that a few extreme values do not set the scale."""

    logged_: np.ndarray

    def __init__(self, always: bool = False) -> None:
        self.always = always

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.logged_ = np.zeros(matrix.shape[1], bool)
        self.floor_ = np.ones(matrix.shape[1], np.float32)
        for columns in chunks(matrix.shape[1], len(matrix)):
            block = matrix[:, columns]
            count, mean, variance = moments(block)
            centred = block - mean
            skewed = np.nansum(centred * centred * centred, axis=0) > STRONG_SKEW * count * variance**1.5
            smallest = np.where(block > 0, block, np.inf).min(axis=0)
            positive = ~(block < 0).any(axis=0) & np.isfinite(smallest)
            self.logged_[columns] = positive & (skewed | self.always)
            self.floor_[columns] = np.maximum(smallest / 2, np.finfo(np.float32).tiny)
        return self.transform(matrix, data)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        np.maximum(matrix, self.floor_, out=matrix, where=self.logged_)
        return np.log2(matrix, out=matrix, where=self.logged_)

    def only(self, columns: np.ndarray) -> Self:
        fewer = copy(self)
        fewer.logged_, fewer.floor_ = self.logged_[columns], self.floor_[columns]
        return fewer

    def formulas(self, terms: list[str]) -> list[str]:
        return [f"log2({term})" if logged else term for term, logged in zip(terms, self.logged_, strict=True)]
