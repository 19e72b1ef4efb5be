"""Rows and columns of numbers that measure nothing: row numbers and totals, found by their values."""

import re

import numpy as np

from bloodmark.dataset import Dataset

# With fewer samples, one of thousands of low counts would run in order, or fill a range, by chance.
MIN_IN_ORDER, MIN_SHUFFLED = 8, 20
MIN_PARTS = 5  # features under a total
MAX_TOTALS = 6
# Tells a total that includes unlisted reads from miR-486-5p, which can outnumber all else in blood.
TOTAL_NAME = re.compile(r"total|reads|mapped|aligned|depth|lib.*size|^\D+ \D+$", re.IGNORECASE)


def running_numbers(values: np.ndarray, places: np.ndarray) -> list[int]:
    """The features that number the samples. `places` gives each sample's row or column in the file."""
    if len(values) < MIN_IN_ORDER:
        return []
    order = np.argsort(places)
    # The first samples rule out nearly every feature, which spares a pass over a large table.
    first = order[:MIN_SHUFFLED]
    steps = np.diff(np.sort(values[first], axis=0), axis=0)
    near = (steps >= 1) & (steps <= np.ptp(places)) & (steps == np.round(steps))
    counting = counts_up(values[first], places[first]) >= 0.5
    return [
        int(column)
        for column in np.flatnonzero(counting | near.all(axis=0))
        if numbers_samples(values[order, column], places[order])
    ]


def counts_up(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each column, the share of steps that are one, or as many as the rows passed, in one direction."""
    steps, passed = np.diff(values, axis=0), np.diff(places)[:, None]
    return np.maximum(*(((steps == sign) | (steps == sign * passed)).mean(axis=0) for sign in (1, -1)))


def numbers_samples(values: np.ndarray, places: np.ndarray) -> bool:
    # Numbering may skip a dropped sample, or start again in each class.
    if counts_up(values[:, None], places)[0] >= 0.8:
        return True
    steps = np.diff(np.sort(values))
    return len(values) >= MIN_SHUFFLED and bool(steps.min() >= 1 and np.mean(steps == 1) >= 0.9)


def totals(data: Dataset) -> list[int]:
    """The features that are, in every sample, the sum of the smaller ones or a depth that exceeds it."""
    if len(data.features) <= MIN_PARTS:
        return []
    counts = np.nan_to_num(data.values[:50]).astype(float)
    largest = np.argsort(-counts.sum(axis=0))[: min(MAX_TOTALS, len(data.features) - MIN_PARTS)]
    rest = counts.sum(axis=1) - counts[:, largest].sum(axis=1)
    found: list[int] = []
    for column in largest[::-1].tolist():
        own = counts[:, column]
        is_sum = rest.min() > 0 and np.allclose(own, rest, rtol=1e-4)
        if is_sum or ((own >= rest).all() and (found or TOTAL_NAME.search(data.features[column]))):
            found.append(column)
        else:
            rest = rest + own
    return found
