"""Empirical Bayes moderation of variances (Smyth 2004), as limma's eBayes does it."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

# Of the median. A variance of 0 has no logarithm.
MIN_VARIANCE = 1e-5
# Beyond these, the prior's degrees of freedom are as good as none or infinite.
HALF_DF_RANGE = 1e-6, 1e9


def prior(variances: np.ndarray, df: np.ndarray) -> tuple[float, float]:
    """The scale and the degrees of freedom of the variances' distribution, from the moments of their logarithms."""
    variances = np.maximum(variances, MIN_VARIANCE * (np.median(variances) or 1))
    logs = np.log(variances) - digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - polygamma(1, df / 2).mean()
    if excess <= polygamma(1, HALF_DF_RANGE[1]):
        return variances.mean(), np.inf
    half = brentq(lambda half: polygamma(1, half) - excess, *HALF_DF_RANGE)
    return np.exp(logs.mean() + digamma(half) - np.log(half)), 2 * half


def moderate(variances: np.ndarray, df: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posterior variances and their degrees of freedom. Features outside the mask `among` keep their own."""
    among = among & (df > 0)
    variances, total = variances.copy(), df.astype(float)
    if among.sum() > 1:
        scale, prior_df = prior(variances[among], df[among])
        variances[among] = scale + (variances[among] - scale) * df[among] / (df[among] + prior_df)
        total[among] = np.minimum(df[among] + prior_df, df[among].sum())
    return variances, total
