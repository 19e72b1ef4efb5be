"""Weighted least squares for a block of features at once, with gaps and with designs of deficient rank."""

from typing import NamedTuple, Self

import numpy as np

# Of an eigenvalue, as a share of the total weight. It suits columns of the design that are about 1 in size.
RANK_TOLERANCE = 1e-11
ESTIMABLE_TOLERANCE = 1e-5


class Block(NamedTuple):
    """The first axis of `weights` and `design` has length 1 where every feature shares them, which is far quicker."""

    values: np.ndarray  # features x rows; 0 where missing
    weights: np.ndarray  # features x rows; 0 where missing
    design: np.ndarray  # features x rows x terms
    absorbed: np.ndarray | int = 0  # the degrees of freedom that centring has used

    @classmethod
    def of(cls, values: np.ndarray, design: np.ndarray) -> Self:
        """From rows x features, with NaN where missing."""
        known = ~np.isnan(values.T)
        weights = known[:1] if known.all() else known
        return cls(np.where(known, values.T, 0).astype(float), weights.astype(float), design[None])


class Fit(NamedTuple):
    coefficients: np.ndarray  # features x terms
    covariance: np.ndarray  # features x terms x terms, for a residual variance of 1
    unknowable: np.ndarray  # likewise: its columns span what the data say nothing about
    residuals: np.ndarray
    variance: np.ndarray  # NaN without residual degrees of freedom
    df: np.ndarray

    def estimates(self, contrasts: np.ndarray) -> np.ndarray:
        """Features x contrasts; NaN where one cannot be estimated."""
        lost = np.linalg.norm(contrasts @ self.unknowable, axis=2)
        estimable = lost < ESTIMABLE_TOLERANCE * np.linalg.norm(contrasts, axis=1)
        return np.where(estimable, self.coefficients @ contrasts.T, np.nan)

    def unscaled_variances(self, contrasts: np.ndarray) -> np.ndarray:
        variances = (contrasts @ self.covariance * contrasts).sum(axis=2)
        return np.broadcast_to(variances, (len(self.coefficients), len(contrasts)))


def least_squares(block: Block) -> Fit:
    weighted = block.design * block.weights[..., None]
    sizes, axes = np.linalg.eigh(weighted.mT @ block.design)
    kept = sizes > RANK_TOLERANCE * block.weights.sum(axis=1, keepdims=True)
    covariance = axes * ratio(kept, sizes * kept)[:, None] @ axes.mT
    coefficients = times(times(block.values, weighted), covariance)
    residuals = block.values - times(coefficients, block.design.mT)
    df = np.broadcast_to((block.weights > 0).sum(axis=1) - kept.sum(axis=1) - block.absorbed, len(residuals))
    variance = (block.weights * residuals**2).sum(axis=1) / np.where(df > 0, df, np.nan)
    return Fit(coefficients, covariance, axes * ~kept[:, None], residuals, variance, df)


def estimable(design: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """For each contrast, whether a feature without gaps would have an estimate."""
    return ~np.isnan(least_squares(Block.of(np.zeros((len(design), 1)), design)).estimates(contrasts)[0])


def times(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Each feature's vector times its own matrix, or times the one that all share."""
    return vectors @ matrices[0] if len(matrices) == 1 else (vectors[:, None] @ matrices)[:, 0]


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """0 where `below` is not positive."""
    return above / np.where(below > 0, below, np.inf)
