"""Each row's nearest rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bloodmark.preprocess.profiles import MIN_FEATURES, STEADY_COUNT, proportions

BLOCK = 512
# Distances below this are rounding error.
RESOLUTION = 1e-4


class Neighbours(NamedTuple):
    rows: np.ndarray
    distances: np.ndarray  # ascending; infinite where two rows share too few features to judge


def nearest(values: np.ndarray, count: int) -> Neighbours:
    """By the root mean square difference over the features that both rows have."""
    count = min(count, len(values) - 1)
    seen = np.isfinite(values)
    complete = seen[seen.any(axis=1)].all()
    filled, present = np.where(seen, values, 0.0).astype(np.float64), seen.astype(np.float64)
    squares, observed = filled**2, seen.sum(axis=1)
    norms = squares.sum(axis=1)
    rows, distances = np.empty((len(values), count), dtype=int), np.empty((len(values), count))
    for start in range(0, len(values), BLOCK):
        block = slice(start, start + BLOCK)
        if complete:
            shared, total = np.minimum.outer(observed[block], observed), norms[block, None] + norms
        else:
            shared, total = (
                present[block] @ present.T,
                squares[block] @ present.T + present[block] @ squares.T,
            )
        mean_square = (total - 2 * filled[block] @ filled.T) / np.maximum(shared, 1)
        mean_square[(shared < MIN_FEATURES) | (2 * shared < np.maximum.outer(observed[block], observed))] = (
            np.inf
        )
        np.fill_diagonal(mean_square[:, start:], np.inf)
        rows[block] = np.argpartition(mean_square, count - 1, axis=1)[:, :count]
        distances[block] = np.take_along_axis(mean_square, rows[block], axis=1)
    order = np.argsort(distances, axis=1, kind="stable")
    distances = np.sqrt(np.maximum(np.take_along_axis(distances, order, axis=1), RESOLUTION**2))
    return Neighbours(np.take_along_axis(rows, order, axis=1), distances)


def counting_neighbours(counts: np.ndarray, count: int) -> tuple[Neighbours, np.ndarray]:
    """Neighbours by the most that their compositions can differ, given counting noise, and each one's
    chi-square per degree of freedom, whose mean is 1 for runs of one library at any two depths."""
    rows, rough = nearest(np.sqrt(proportions(counts)), count)
    depths = counts.sum(axis=1)
    distances, dispersion = np.full(rows.shape, np.inf), np.full(rows.shape, np.inf)
    for row in np.flatnonzero(depths):
        judged = np.isfinite(rough[row])
        others = rows[row, judged]
        both = counts[others] + counts[row]
        share = depths[row] / (depths[row] + depths[others])
        residuals = counts[row] - both * share[:, None]
        steady = both >= STEADY_COUNT
        chi_square = (residuals**2 / np.maximum(both, 1) * steady).sum(axis=1) / (share * (1 - share))
        freedom = np.maximum(steady.sum(axis=1), 1)
        excess = np.maximum(chi_square - freedom, 0) + 3 * np.sqrt(2 * freedom)
        excess[freedom < MIN_FEATURES] = np.inf
        distances[row, judged] = np.sqrt(excess / (share * depths[others]))
        dispersion[row, judged] = chi_square / freedom
    order = np.argsort(distances, axis=1, kind="stable")
    rows, distances, dispersion = (
        np.take_along_axis(a, order, axis=1) for a in (rows, distances, dispersion)
    )
    return Neighbours(rows, distances), dispersion
