"""C4.5's choice of a numeric split, and its pessimistic estimate of a leaf's errors (Quinlan 1993, 1996)."""

import numpy as np
from scipy.special import ndtri, xlogy

CONFIDENCE = 0.10
CELLS_AT_ONCE = 100_000  # keeps the working arrays in the processor's cache


def smallest_branch(total: int, classes: int) -> int:
    return int(np.ceil(np.clip(0.1 * total / classes, 2, 25)))


def best_split(tables: list[np.ndarray], class_counts: np.ndarray) -> tuple[int, float] | None:
    """The column and threshold with the best gain ratio, among columns of at least average gain.

    Columns are numbered through all `tables`. `class_counts` is rows x classes, in whole numbers.
    """
    if len(class_counts) < 2:
        return None
    step = max(1, CELLS_AT_ONCE // len(class_counts))
    blocks = (table[:, start : start + step] for table in tables for start in range(0, table.shape[1], step))
    gain, ratio, threshold = np.hstack([best_thresholds(block, class_counts) for block in blocks])
    useful = gain > 1e-9
    if not useful.any():
        return None
    column = int(np.where(useful & (gain >= gain[useful].mean() - 1e-3), ratio, -np.inf).argmax())
    return column, float(threshold[column])


def best_thresholds(X: np.ndarray, class_counts: np.ndarray) -> np.ndarray:
    """Each column's best information gain in bits, its gain ratio, and the threshold that gives them."""
    totals = class_counts.sum(axis=0)
    total = totals.sum()
    sizes = np.arange(total + 1)
    entropy = xlogy(sizes, sizes) / (total * np.log(2))

    def both_sides(count: int) -> np.ndarray:
        return entropy[: count + 1] + entropy[count::-1]

    columns = np.ascontiguousarray(X.T)
    order = columns.argsort(axis=1)[:, :-1]
    values = np.sort(columns, axis=1)
    left = class_counts.sum(axis=1).take(order).cumsum(axis=1)
    gain = -both_sides(total).take(left)
    remaining = left.copy()
    for code in range(1, len(totals)):
        of_class = class_counts[:, code].take(order).cumsum(axis=1)
        remaining -= of_class
        gain += both_sides(totals[code]).take(of_class)
    gain += both_sides(totals[0]).take(remaining)
    least = smallest_branch(total, len(totals))
    allowed = (values[:, :-1] < values[:, 1:]) & (left >= least) & (left <= total - least)
    gain[~allowed] = -np.inf

    each, cut = np.arange(len(columns)), gain.argmax(axis=1)
    # Choosing among many thresholds is charged for, as the bits needed to name one.
    charge = np.log2(allowed.sum(axis=1).clip(1)) / total
    best = gain[each, cut] + entropy[total] - entropy[totals].sum() - charge
    split_information = entropy[total] - both_sides(total)[left[each, cut]]
    threshold = (values[each, cut].astype(float) + values[each, cut + 1]) / 2
    return np.stack([best, best / split_information, threshold])


def pessimistic_errors(errors: int, total: int) -> float:
    """The upper confidence limit on the errors of a leaf that gets `errors` of `total` rows wrong."""
    if errors == 0:
        return total * (1 - CONFIDENCE ** (1 / total))
    if errors == total:
        return total
    z, rate = ndtri(1 - CONFIDENCE), (errors + 0.5) / total
    spread = z * np.sqrt(rate * (1 - rate) / total + z**2 / (4 * total**2))
    return total * (rate + z**2 / (2 * total) + spread) / (1 + z**2 / total)
