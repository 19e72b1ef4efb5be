"""Precision weights for log counts, from the trend of their variance with their mean (Law and others 2014)."""

from collections.abc import Callable

import numpy as np

from bloodmark.matrices import MILLION

SPAN, ROBUST_ROUNDS = 0.5, 3
# Of the range of x: the curve is fitted at points this far apart, and is straight between them.
STEP = 0.01
# Through fewer features, the curve would follow each one's own variance.
MIN_FEATURES = 20


def precision_weights(
    mean_log_cpm: np.ndarray, variances: np.ndarray, library_sizes: np.ndarray
) -> Callable[[np.ndarray], np.ndarray] | None:
    """The weights of fitted log2 CPM, features x rows. None if the features show no trend to weigh by."""
    known = variances > 0
    if known.sum() < MIN_FEATURES:
        return None
    to_counts, root_sd = np.log2((library_sizes + 1) / MILLION), variances[known] ** 0.25
    x, y = lowess(mean_log_cpm[known] + to_counts.mean(), root_sd)
    y = np.maximum(y, root_sd.min())  # a local line can overshoot at either end
    return lambda fitted: np.interp(fitted + to_counts, x, y) ** -4


def lowess(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of Cleveland's robust smoother, with the conventions of R's."""
    ordered, width = np.sort(x), np.ptp(x)
    corners = [ordered[0]]
    while corners[-1] < ordered[-1]:
        following, too_far = np.searchsorted(ordered, corners[-1] + np.array([0, STEP * width]), side="right")
        corners.append(ordered[max(following, too_far - 1)])
    at = np.array(corners)
    last = max(2, int(SPAN * len(x))) - 1
    kernel = np.array(
        [taper(far, np.partition(far, last)[last], 3) for far in (abs(x - each) for each in at)]
    )
    terms, trust = np.column_stack([np.ones_like(x), x, y, x * x, x * y]), np.ones_like(x)
    fitted = np.full(len(at), np.median(y))
    for _ in range(1 + ROBUST_ROUNDS):
        sums = kernel @ (terms * trust[:, None])
        seen = sums[:, 0] > 0
        mean_x, mean_y, mean_xx, mean_xy = (sums[seen, 1:] / sums[seen, :1]).T
        spread = mean_xx - mean_x**2
        slope = (mean_xy - mean_x * mean_y) / np.where(
            spread > max((0.001 * width) ** 2, 1e-12), spread, np.inf
        )
        fitted[seen] = mean_y + slope * (at[seen] - mean_x)
        misses = abs(y - np.interp(x, at, fitted))
        trust = taper(misses, 6 * np.median(misses), 2)
    return at, fitted


def taper(distances: np.ndarray, reach: float, power: int) -> np.ndarray:
    """Tricube or bisquare weights."""
    shares = np.minimum(distances / reach, 1) if reach else (distances > 0).astype(float)
    return np.where(shares <= 0.001, 1, (1 - shares**power) ** power * (shares <= 0.999))
