"""With far more features than samples, linear models are cheapest in the space that the samples span."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from bloodmark.matrices import CHUNK_CELLS


def gram(X: np.ndarray) -> np.ndarray:
    """X @ X.T in double precision, without a double-precision copy of X."""
    product = np.zeros((len(X), len(X)))
    width = max(1024, 2 * CHUNK_CELLS // len(X))
    for start in range(0, X.shape[1], width):
        block = X[:, start : start + width].astype(np.float64)
        product += block @ block.T
    return product


class RowSpace(NamedTuple):
    """The rows rotated into at most as many columns, with every distance and angle kept."""

    coordinates: np.ndarray
    to_rows: np.ndarray | None  # None where there was nothing to gain

    def feature_weights(self, weights: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Weights on the coordinates (one row an output) as weights on the columns of X."""
        if self.to_rows is None:
            return weights
        return ((weights @ self.to_rows.T).astype(X.dtype) @ X).astype(np.float64)


def row_space(X: np.ndarray) -> RowSpace:
    if X.shape[1] <= len(X):
        return RowSpace(X.astype(np.float64), None)
    variances, axes = eigh(gram(X))
    kept = variances >= variances[-1] * 1e-9
    lengths = np.sqrt(np.maximum(variances[kept], 1e-30))
    return RowSpace(axes[:, kept] * lengths, axes[:, kept] / lengths)
