"""Each feature replaced by the normal score of its rank among the training rows, so that no outlier steers a fit."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

# Scores are interpolated between these quantiles, which costs a fraction of ranking every value.
QUANTILES = np.array([0, 0.04, 0.15, 0.32, 0.5, 0.68, 0.85, 0.96, 1])
CACHED_CELLS = 2**16


def column_blocks(X: np.ndarray) -> list[slice]:
    width = max(16, CACHED_CELLS // len(X))
    return [slice(start, start + width) for start in range(0, X.shape[1], width)]


def interpolate(X: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`np.interp` of each column of X, with that column of `knots` and `scores`."""
    widths = np.diff(knots, axis=0)
    slopes = np.divide(np.diff(scores, axis=0), widths, out=np.zeros_like(widths), where=widths > 1e-15)
    result = np.empty(X.shape, np.float32)
    for columns in column_blocks(X):
        block, edges = np.ascontiguousarray(X[:, columns], knots.dtype), knots[:, columns]
        total, rise = np.tile(scores[0, columns], (len(X), 1)), np.empty_like(block)
        for low, high, slope in zip(edges, edges[1:], slopes[:, columns], strict=False):
            np.minimum(np.maximum(block, low, out=rise), high, out=rise)
            rise -= low
            rise *= slope
            total += rise
        result[:, columns] = total
    return result


class NormalScores:
    """No label enters, so permutations share it. A feature that varies less than `least_spread` stays that small."""

    def __init__(self, X: np.ndarray, least_spread: float) -> None:
        ranks, blocks = np.unique(np.round(QUANTILES * (len(X) - 1)).astype(int)), column_blocks(X)
        self.knots = np.hstack([np.sort(X[:, columns].T.copy())[:, ranks].T for columns in blocks])
        # Tied knots share the middle of their run, which is taken to end halfway to the knots on either side.
        ends = np.r_[0, (ranks[:-1] + ranks[1:] + 1) / 2, len(X)]
        middle = (ends[:-1, None] + ends[1:]) / (2 * len(X))
        np.fill_diagonal(middle, (ranks + 0.5) / len(X))
        below = sum(knot < self.knots for knot in self.knots)
        up_to = sum(knot <= self.knots for knot in self.knots)
        self.scores = ndtri(middle).astype(X.dtype)[below, up_to - 1]
        if least_spread:
            self.scores *= np.minimum(
                1, np.hstack([X[:, columns].std(axis=0) for columns in blocks]) / least_spread
            )
        self.values = interpolate(X, self.knots, self.scores)
        centre = self.values.mean(axis=0)
        self.values -= centre
        self.scores -= centre
        self.variance = np.einsum("ij,ij->j", self.values, self.values) / len(X)
        sizes = np.hstack([np.abs(self.values[:, columns]).mean(axis=0) for columns in blocks])
        self.size_variance = (self.variance - sizes**2).clip(0)

    @cached_property
    def gram(self) -> np.ndarray:
        # Single precision halves the time, and the penalties dwarf its rounding.
        return self.values @ self.values.T
