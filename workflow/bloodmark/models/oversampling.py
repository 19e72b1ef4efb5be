"""Balancing the classes of a training fold."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.over_sampling.base import BaseOverSampler


class SmallClassSmote(BaseOverSampler):
    """SMOTE with fewer neighbours for a class that lacks them. A class of one row is copied."""

    def __init__(
        self, sampling_strategy: Any = "auto", k_neighbors: int = 5, random_state: int | None = None
    ):
        super().__init__(sampling_strategy=sampling_strategy)
        self.k_neighbors = k_neighbors
        self.random_state = random_state

    def _fit_resample(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for label, missing in self.sampling_strategy_.items():
            rows = int((y == label).sum())
            shared = {"sampling_strategy": {label: rows + missing}, "random_state": self.random_state}
            neighbours = min(self.k_neighbors, rows - 1)
            sampler = SMOTE(k_neighbors=neighbours, **shared) if neighbours else RandomOverSampler(**shared)
            X, y = sampler.fit_resample(X, y)
        return X, y


def oversampler(method: str, seed: int) -> BaseOverSampler:
    """The new rows follow the given ones, which keep their order."""
    return {"random": RandomOverSampler, "smote": SmallClassSmote}[method](random_state=seed)
