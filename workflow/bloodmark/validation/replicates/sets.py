"""Finds rows that are near copies of each other, without looking at labels.

Independent samples have neighbours at gradually growing distances. Copies show as a gap: a few rows very
near, and then nothing until the distance at which this cohort's samples usually lie. Noisier copies leave
little gap, but where most samples were measured again they still show as sets of mutual nearest neighbours.
What the cohort as a whole shows is evidence only for sets that are about as close as the rest.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from bloodmark.dataset import Dataset
from bloodmark.kinds import kind_named
from bloodmark.validation.replicates.neighbours import Neighbours, counting_neighbours, nearest

MAX_COPIES = 32
MIN_ROWS = 6
# A gap is the distance to a copy as a fraction of that to the next row. The more other evidence, the less
# gap is needed: none, differences no larger than counting noise, or such gaps all over the cohort.
GAP_ALONE, GAP_WITHIN_NOISE, GAP_IF_WIDESPREAD = 1 / 3, 0.5, 0.7
# Gaps are all over the cohort when this share of its rows, in this many sets, has one.
WIDESPREAD, MIN_SETS = 0.4, 5
# How often chance may leave a gap: for each row if gaps are widespread, else for the whole cohort.
CHANCE = 0.01
# Runs of one library differ by a chi-square of 1 per degree of freedom; lanes add a little.
MAX_DISPERSION = 1.5
MOSTLY = 0.8
# Sets this many times as wide as any narrower one are another sort of thing, such as a small class.
OTHER_SORT = 2
# The largest share of independent rows that fall into closed pairs, and into larger closed sets. Points on a
# line reach these, and every further dimension lowers them.
CLOSED_PAIRS, CLOSED_SETS = 2 / 3, 0.45


def find_replicates(data: Dataset) -> list[tuple[int, int]]:
    """Pairs of rows, lower first, that are near copies. Genotypes have none: unrelated people share them."""
    kind = kind_named(data.kind)
    if not kind.numeric or len(data) < MIN_ROWS:
        return []
    # A set that holds more of the cohort than this is a class or a batch.
    most = min(MAX_COPIES, max(2, len(data) // 5))
    profiles, counts = kind.copy_profiles(data)
    runs = [] if counts is None else within_counting_noise(counts, most)
    neighbours = nearest(profiles, 3 * most)
    alike = beyond_chance(neighbours, most)
    if runs and sum(map(len, runs)) >= MOSTLY * sum(map(len, alike)):
        # These gaps come from runs of one library. They are no evidence for other sets, so keep one run of each.
        profiles[np.concatenate([rows[1:] for rows in runs])] = np.nan
        alike = beyond_chance(nearest(profiles, 3 * most), most)
    alike += measured_again(neighbours, most)
    batches = data.column("batch")
    sets = runs + [rows for rows in alike if not fills_batch(rows, batches)]
    return sorted({pair for rows in sets for pair in combinations(rows.tolist(), 2)})


def within_counting_noise(counts: np.ndarray, most: int) -> list[np.ndarray]:
    """Sets that differ as runs of one library do, at depths that would have shown a real difference."""
    neighbours, dispersion = counting_neighbours(counts, most)
    return find_sets(neighbours, dispersion <= MAX_DISPERSION, most, GAP_IF_WIDESPREAD, GAP_WITHIN_NOISE)


def beyond_chance(neighbours: Neighbours, most: int) -> list[np.ndarray]:
    """Sets whose gap is too wide for chance, where the size of the noise between copies is unknown."""
    judged = np.isfinite(neighbours.distances)
    # Many small sets are copies, and a few large ones are kinds of sample.
    most = max(2, min(most, set_numbers(neighbours, judged, most, GAP_IF_WIDESPREAD).max() + 1))
    numbers = set_numbers(neighbours, judged, most, GAP_IF_WIDESPREAD)
    first, second = nearest_other_sets(neighbours, numbers)
    measured = np.isfinite(second)
    if not measured.any():
        return []
    # In d dimensions the nearest neighbour is within r times the next one's distance with probability r ** d.
    # That gives d from the median ratio, and then the gap that chance would not leave.
    per_dimension = np.median(np.log2(second[measured] / first[measured]))
    if_widespread = min(GAP_IF_WIDESPREAD, CHANCE**per_dimension)
    alone = min(GAP_ALONE, (CHANCE / (numbers.max() + 1)) ** per_dimension)
    # Two outliers of one sort are far from the rest, but no nearer each other than samples usually are.
    near = neighbours.distances < GAP_IF_WIDESPREAD * np.median(first[measured])
    sets = find_sets(neighbours, near, most, if_widespread, alone)
    by_own_gap = set_numbers(neighbours, near, most, alone)
    has_own_gap, widest = np.bincount(by_own_gap)[by_own_gap] > 1, widest_supported(sets, neighbours)
    return [rows for rows in sets if has_own_gap[rows].any() or width(rows, neighbours) <= widest]


def measured_again(neighbours: Neighbours, most: int) -> list[np.ndarray]:
    """Closed sets, if more of the cohort is in them than independent samples ever are."""
    judged = judged_rows(neighbours)
    closed = {size: in_closed_set(neighbours, size) for size in range(2, most + 1)}
    commonest = max(range(3, most + 1), key=lambda size: closed[size].sum(), default=2)
    for usual, chance in ((commonest, CLOSED_SETS if commonest > 2 else CLOSED_PAIRS), (2, CLOSED_PAIRS)):
        # Samples need not all have been measured equally often.
        sizes = [size for size in closed if 3 <= size <= 1.5 * usual] if usual > 2 else [2]
        own = np.max([size * closed[size] for size in sizes], axis=0)
        found, possible = np.count_nonzero(own) // usual, judged // usual
        if found >= MIN_SETS and bdtrc(found - 1, possible, chance) < CHANCE:
            reach = 1.25 * np.quantile(neighbours.distances[own > 0, own[own > 0] - 2], 0.9)
            ranks = np.arange(neighbours.rows.shape[1])
            wanted = (ranks < np.where(own, own, usual)[:, None] - 1) & (neighbours.distances <= reach)
            links = neighbour_graph(neighbours, wanted).tocsr()
            sets = small_sets(connected_components(links.multiply(links.T), directed=False)[1], most)
            widest = widest_supported(sets, neighbours)
            return [rows for rows in sets if width(rows, neighbours) <= widest]
    return []


def widest_supported(sets: list[np.ndarray], neighbours: Neighbours) -> float:
    """Close copies do not show that far wider sets are copies too. Those must be widespread among the other rows."""
    sets = sorted(sets, key=lambda rows: width(rows, neighbours))
    widths = np.array([width(rows, neighbours) for rows in sets])
    for first in 1 + np.flatnonzero(widths[1:] > OTHER_SORT * widths[:-1]):
        if not are_widespread(sets[first:], judged_rows(neighbours) - sum(map(len, sets[:first]))):
            return widths[first - 1]
    return np.inf


def width(rows: np.ndarray, neighbours: Neighbours) -> float:
    return float(np.median(neighbours.distances[rows, 0]))


def judged_rows(neighbours: Neighbours) -> int:
    return int(np.isfinite(neighbours.distances[:, 0]).sum())


def are_widespread(sets: list[np.ndarray], among: int) -> bool:
    return len(sets) >= MIN_SETS and sum(map(len, sets)) >= WIDESPREAD * among


def in_closed_set(neighbours: Neighbours, size: int) -> np.ndarray:
    """Whether each row is one of `size` that are all nearer each other than to any other row."""
    rows = np.arange(len(neighbours.rows))
    members = np.sort(np.column_stack([rows, neighbours.rows[:, : size - 1]]), axis=1)
    return (members[members] == members[:, None]).all(axis=(1, 2)) & np.isfinite(
        neighbours.distances[:, size - 1]
    )


def neighbour_graph(neighbours: Neighbours, joined: np.ndarray) -> coo_array:
    rows, ranks = np.nonzero(joined)
    return coo_array((np.ones(len(rows)), (rows, neighbours.rows[rows, ranks])), shape=(len(joined),) * 2)


def small_sets(numbers: np.ndarray, most: int) -> list[np.ndarray]:
    sizes = np.bincount(numbers)
    return [np.flatnonzero(numbers == number) for number in np.flatnonzero((sizes > 1) & (sizes <= most))]


def find_sets(
    neighbours: Neighbours, allowed: np.ndarray, most: int, if_widespread: float, otherwise: float
) -> list[np.ndarray]:
    def sets_at(gap: float) -> list[np.ndarray]:
        return small_sets(set_numbers(neighbours, allowed, most, gap), most)

    sets = sets_at(if_widespread)
    return sets if are_widespread(sets, judged_rows(neighbours)) else sets_at(otherwise)


def set_numbers(neighbours: Neighbours, allowed: np.ndarray, most: int, gap: float) -> np.ndarray:
    """Each row's set, after joining it to the allowed neighbours that come before its widest gap."""
    inner, outer = neighbours.distances[:, : most - 1], neighbours.distances[:, 1:most]
    open_to = np.isfinite(outer) & np.logical_and.accumulate(allowed[:, : most - 1], axis=1)
    ratios = np.divide(inner, outer, out=np.ones_like(inner), where=open_to)
    joined = (np.arange(most - 1) <= ratios.argmin(axis=1)[:, None]) & (ratios.min(axis=1) < gap)[:, None]
    return connected_components(neighbour_graph(neighbours, joined), directed=False)[1]


def nearest_other_sets(neighbours: Neighbours, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's distance to the nearest set but its own, and to the next set after that."""
    sets = numbers[neighbours.rows]
    outside = np.where(sets == numbers[:, None], np.inf, neighbours.distances)
    first = np.take_along_axis(sets, outside.argmin(axis=1)[:, None], axis=1)
    return outside.min(axis=1), np.where(sets == first, np.inf, outside).min(axis=1)


def fills_batch(rows: np.ndarray, batches: np.ndarray) -> bool:
    """Whether a batch effect explains the set."""
    batch = batches == batches[rows[0]]
    return len(rows) > 2 and batch[rows].all() and 2 * len(rows) >= batch.sum() and batches[rows[0]] != ""
