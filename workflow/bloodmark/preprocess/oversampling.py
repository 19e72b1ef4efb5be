"""Balancing the classes of a training fold."""

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler

NEIGHBOURS = 5


def oversample(X: np.ndarray, y: np.ndarray, method: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The new rows follow the given ones. SMOTE uses fewer neighbours in a small class, and copies a lone row."""
    if method == "random":
        return RandomOverSampler(random_state=seed).fit_resample(X, y)
    labels, sizes = np.unique(y, return_counts=True)
    for label, size in zip(labels, sizes.tolist(), strict=True):
        if size < sizes.max():
            shared = {"sampling_strategy": {label: int(sizes.max())}, "random_state": seed}
            neighbours = min(NEIGHBOURS, size - 1)
            sampler = SMOTE(k_neighbors=neighbours, **shared) if neighbours else RandomOverSampler(**shared)
            X, y = sampler.fit_resample(X, y)
    return X, y
