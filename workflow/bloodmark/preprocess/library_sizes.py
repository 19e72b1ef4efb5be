"""edgeR's filter and TMM normalisation, for differential tests. They see the whole cohort, so no model uses them."""

import math

import numpy as np

MIN_COUNT, MIN_TOTAL = 10, 15
# A class of more samples than this needs the count in only a share of the further ones.
LARGE_CLASS, SHARE_BEYOND = 10, 0.7
RATIO_TRIM, ABUNDANCE_TRIM = 0.3, 0.05


def well_counted(counts: np.ndarray, depths: np.ndarray, smallest_class: int) -> np.ndarray:
    """The features with about 10 reads in enough samples to fill the smallest class, as filterByExpr finds them."""
    needed = min(smallest_class, LARGE_CLASS + SHARE_BEYOND * (smallest_class - LARGE_CLASS))
    if not depths.any():
        return np.zeros(counts.shape[1], bool)
    least = MIN_COUNT * np.where(depths > 0, depths, np.inf) / np.median(depths[depths > 0])
    often = (counts >= least[:, None]).sum(axis=0) >= needed - 1e-9
    return often & (np.nansum(counts, axis=0) >= MIN_TOTAL)


def tmm_library_sizes(counts: np.ndarray) -> np.ndarray:
    """Each row's total times its trimmed mean of M-values (Robinson and Oshlack 2010); 0 for an empty row."""
    sizes = np.array([np.nansum(row, dtype=float) for row in counts])
    rows = np.flatnonzero(sizes)
    if len(rows):
        quartiles = np.array([np.nanquantile(counts[row].astype(float), 0.75) for row in rows]) / sizes[rows]
        fullest = np.argmax([np.nansum(np.sqrt(row)) for row in counts])
        typical = rows[abs(quartiles - quartiles.mean()).argmin()] if np.median(quartiles) else fullest
        logs = np.array([trimmed_log_ratio(counts[row], counts[typical]) for row in rows])
        sizes[rows] *= np.exp2(logs - logs.mean())
    return sizes


def trimmed_log_ratio(own: np.ndarray, reference: np.ndarray) -> float:
    pair = np.array([own, reference], float)
    totals = np.nansum(pair, axis=1, keepdims=True)
    pair = pair[:, (pair > 0).all(axis=0)]
    shares = pair / totals
    ratios, variances = np.log2(shares[0] / shares[1]), ((totals - pair) / totals / pair).sum(axis=0)
    kept = (
        central(ratios, RATIO_TRIM) & central(np.log2(shares).sum(axis=0), ABUNDANCE_TRIM) & (variances > 0)
    )
    return np.average(ratios[kept], weights=1 / variances[kept]) if kept.any() else 0


def central(values: np.ndarray, trim: float) -> np.ndarray:
    """Tied values share their mean rank."""
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    cut, ranks = math.floor(len(values) * trim), (ties.cumsum() - (ties - 1) / 2)[which]
    return (ranks >= cut + 1) & (ranks <= len(values) - cut)
