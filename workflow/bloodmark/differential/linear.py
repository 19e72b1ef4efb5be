"""Moderated t-tests of any contrasts of any design matrix."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from bloodmark.differential.least_squares import Block, least_squares, ratio
from bloodmark.differential.moderation import moderate
from bloodmark.differential.subjects import Layout
from bloodmark.differential.voom import precision_weights
from bloodmark.matrices import chunks

CONFIDENCE = 0.95
# Of a feature's mean square: a residual variance below this is rounding error.
ROUNDING = 1e-14


class Tests(NamedTuple):
    """Each is features x contrasts, with NaN where no test can be made."""

    estimate: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray
    p: np.ndarray
    statistic: np.ndarray
    df: np.ndarray


def moderated_tests(
    values: np.ndarray,
    design: np.ndarray,
    contrasts: np.ndarray,
    subjects: np.ndarray,
    library_sizes: np.ndarray | None = None,
    comparable: np.ndarray | None = None,
) -> Tests:
    """`values` is rows x features, with NaN where missing; `design` rows x terms; `contrasts` a row each.

    The design needs its own intercept, and covariates of about unit size. With `library_sizes`, values are log2
    CPM and get voom's weights. Only the features in the mask `comparable` inform one another's variances.
    """
    layout = Layout.of(design, contrasts, subjects)
    comparable = np.ones(values.shape[1], bool) if comparable is None else comparable
    # Otherwise each feature has weights, and so a design, of its own.
    shared = (
        library_sizes is None and len(layout.subjects.starts) == len(design) and not np.isnan(values).any()
    )

    def blocks() -> Iterator[tuple[slice, Block]]:
        for columns in chunks(values.shape[1], len(design) if shared else design.size):
            yield columns, Block.of(values[layout.order, columns], design[layout.order])

    weigh = None if library_sizes is None else voom(blocks(), layout, library_sizes[layout.order])

    def strata() -> Iterator[tuple[slice, list[Block]]]:
        return ((columns, layout.split(weigh(block) if weigh else block)) for columns, block in blocks())

    estimate, variance, df = np.empty((3, values.shape[1], len(contrasts)))
    residual, residual_df = np.empty((2, len(layout.strata), values.shape[1]))
    for columns, parts in strata():
        for place, part in enumerate(parts):
            fit = least_squares(part)
            exact = fit.variance <= ROUNDING * (part.weights * part.values**2).mean(axis=1)
            residual[place, columns], residual_df[place, columns] = np.where(exact, 0, fit.variance), fit.df
        estimate[columns], variance[columns] = fit.estimates(contrasts), fit.unscaled_variances(contrasts)
    for place in range(len(layout.strata)):
        residual[place], residual_df[place] = moderate(residual[place], residual_df[place], comparable)
    if len(layout.strata) == 1:
        return t_tests(estimate, variance * residual.T, np.broadcast_to(residual_df.T, df.shape))
    for columns, parts in strata():
        estimate[columns], variance[columns], df[columns] = combine(
            parts, residual[:, columns], residual_df[:, columns], contrasts
        )
    return t_tests(estimate, variance, df)


def voom(
    blocks: Iterator[tuple[slice, Block]], layout: Layout, library_sizes: np.ndarray
) -> Callable[[Block], Block] | None:
    """What gives a block its weights."""
    means, variances = [], []
    for _, block in blocks:
        means.append(ratio(block.values.sum(axis=1), block.weights.sum(axis=1)))
        variances.append(least_squares(layout.as_fitted(block)).variance)
    weights_of = precision_weights(np.concatenate(means), np.concatenate(variances), library_sizes)
    if weights_of is None:
        return None

    def weigh(block: Block) -> Block:
        fitted = block.values - least_squares(layout.as_fitted(block)).residuals
        return block._replace(weights=block.weights * weights_of(fitted))

    return weigh


def combine(
    parts: list[Block], variances: np.ndarray, dfs: np.ndarray, contrasts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Estimates from all strata, each weighed by its precision, with their variances and degrees of freedom."""
    weights = [ratio(part.weights, own[:, None]) for part, own in zip(parts, variances, strict=True)]
    designs = [np.broadcast_to(part.design, (len(part.values), *part.design.shape[1:])) for part in parts]
    fit = least_squares(
        Block(np.hstack([part.values for part in parts]), np.hstack(weights), np.hstack(designs))
    )
    influence = fit.covariance @ contrasts.T
    pulls = np.array([x.mT * w[:, None] @ (x @ influence) for w, x in zip(weights, designs, strict=True)])
    shares, dfs = (influence * pulls).sum(axis=2), dfs[..., None]
    variance = shares.sum(axis=0)
    # The weights are themselves estimates, which makes the result less precise (Kenward and Roger 1997).
    doubt = 4 * ratio(shares - (pulls * (fit.covariance @ pulls)).sum(axis=2), dfs).sum(axis=0)
    # Satterthwaite's degrees of freedom would add the strata's up, which doubled the share of tiny p-values in
    # simulations of small cohorts. Their harmonic mean does not.
    return fit.estimates(contrasts), variance + doubt, ratio(variance, ratio(shares, dfs).sum(axis=0))


def t_tests(estimate: np.ndarray, variance: np.ndarray, df: np.ndarray) -> Tests:
    made = (variance > 0) & (df > 0) & ~np.isnan(estimate)
    estimate, variance, df = (np.where(made, each, np.nan) for each in (estimate, variance, df))
    error = np.sqrt(variance)
    # The quantile is slow to find, and most features share their degrees of freedom.
    distinct, which = np.unique(df, return_inverse=True)
    margin = error * stdtrit(distinct, (1 + CONFIDENCE) / 2)[which].reshape(df.shape)
    t = estimate / error
    return Tests(estimate, estimate - margin, estimate + margin, 2 * stdtr(df, -abs(t)), t, df)
