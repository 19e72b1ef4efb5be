"""Grows a tree on encoded genotypes. scikit-learn's trees cannot split a variable by sets of categories.

Every split asks whether a person has any of a set of levels. Untyped people follow the larger branch, so
that being untyped, which tells of the laboratory, is never a reason for a split.
"""

import numpy as np
from numba import njit

NO_GAIN = 1e-9


@njit(cache=True)
def level_counts(rows: np.ndarray, classes: np.ndarray, chosen: np.ndarray, counts: np.ndarray) -> None:
    """Fill `counts`, levels x classes, from the chosen rows."""
    counts.fill(0)
    for row in range(len(rows)):
        if chosen[row]:
            for slot in range(rows.shape[1]):
                counts[rows[row, slot], classes[row]] += 1


@njit(cache=True)
def impurity(counts: np.ndarray, weights: np.ndarray, entropy: bool) -> float:
    """The impurity of a node, times its weight."""
    total, terms = 0.0, 0.0
    for c in range(len(counts)):
        mass = counts[c] * weights[c]
        if mass > 0:
            total += mass
            terms += mass * np.log2(mass) if entropy else mass * mass
    return total * np.log2(total) - terms if entropy else total - terms / total


@njit(cache=True)
def people(counts: np.ndarray) -> int:
    total = 0
    for c in range(len(counts)):
        total += counts[c]
    return total


@njit(cache=True)
def remaining_impurity(
    side: np.ndarray, untyped: np.ndarray, totals: np.ndarray, rule: tuple, scratch: np.ndarray
) -> tuple[float, bool]:
    """The impurity left by parting `side` from the rest, and whether the untyped go with it."""
    weights, entropy, least = rule
    size, missing, everyone = people(side), people(untyped), people(totals)
    joined = size > everyone - missing - size
    size += missing * joined
    if size < least or everyone - size < least:
        return np.inf, joined
    for c in range(len(side)):
        scratch[c] = side[c] + untyped[c] * joined
    left = impurity(scratch, weights, entropy)
    for c in range(len(side)):
        scratch[c] = totals[c] - scratch[c]
    return left + impurity(scratch, weights, entropy), joined


@njit(cache=True)
def split_categories(counts: np.ndarray, totals: np.ndarray, rule: tuple, members: np.ndarray) -> float:
    """Mark the best set of one variable's levels, and return the impurity left.

    Cutting the categories in order of a class's share finds the best of all sets for two classes (Breiman).
    Categories too rare for a leaf are pooled and stay outside the set, as do those never seen.
    """
    weights, _, least = rule
    classes = len(totals)
    table = np.zeros((len(counts), classes), np.int64)
    levels = np.zeros(len(counts), np.int64)
    size = 0
    for level in range(1, len(counts)):
        row = -1
        if people(counts[level]) >= least:
            row, levels[size] = size, level
            size += 1
        for c in range(classes):
            table[row, c] += counts[level, c]
    pooled = people(table[-1]) > 0
    for c in range(classes):
        table[size, c] = table[-1, c]
    size += pooled
    best, shares = np.inf, np.empty(size)
    side, scratch = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    for leading in range(1 if classes == 2 else classes):
        for row in range(size):
            mass = 0.0
            for c in range(classes):
                mass += table[row, c] * weights[c]
            shares[row] = table[row, leading] * weights[leading] / mass
        order = np.argsort(shares, kind="mergesort")
        side.fill(0)
        holds_pool = False
        for last in range(size - 1):
            for c in range(classes):
                side[c] += table[order[last], c]
            holds_pool |= levels[order[last]] == 0
            left, joined = remaining_impurity(side, counts[0], totals, rule, scratch)
            if left < best:
                best, flip = left, holds_pool if pooled else joined
                for rank in range(size):
                    members[levels[order[rank]]] = (rank <= last) != flip
                members[0] = joined != flip
    return best


@njit(cache=True)
def best_split(
    counts: np.ndarray,
    totals: np.ndarray,
    starts: np.ndarray,
    categorical: np.ndarray,
    rule: tuple,
    tried: float,
    members: np.ndarray,
) -> tuple[float, int]:
    """Mark a node's best set of levels; return the gain and the variable."""
    weights, entropy, _ = rule
    before = impurity(totals, weights, entropy)
    best, chosen = before - NO_GAIN, -1
    scratch, marks = np.zeros(len(totals), np.int64), np.zeros(len(members), np.bool_)
    for variable in range(len(categorical)):
        start, stop = starts[variable], starts[variable + 1]
        if categorical[variable]:
            left = split_categories(counts[start:stop], totals, rule, marks[start:stop])
            # Only usable splits draw a number, so that levels which nobody has change nothing.
            if left < np.inf and (tried >= 1 or np.random.random() < tried) and left < best:
                best, chosen = left - NO_GAIN, variable
            continue
        marked = start
        for level in range(start + 1, stop):
            if people(counts[level]) == 0:
                continue
            left, joined = remaining_impurity(counts[level], counts[start], totals, rule, scratch)
            if left < np.inf and (tried >= 1 or np.random.random() < tried) and left < best:
                best, chosen = left - NO_GAIN, variable
                marks[marked] = False
                marks[start], marks[level], marked = joined, True, level
    if chosen < 0:
        return 0.0, chosen
    for level in range(starts[chosen], starts[chosen + 1]):
        members[level] = marks[level]
    return before - best - NO_GAIN, chosen


@njit(cache=True)
def credit(
    counts: np.ndarray, totals: np.ndarray, members: np.ndarray, gain: float, into: np.ndarray
) -> None:
    """Share a split's gain among its typed levels, by how far each one's classes are from the node's."""
    surplus, total = np.zeros(len(counts)), 0.0
    for level in range(1, len(counts)):
        if members[level]:
            for c in range(len(totals)):
                surplus[level] += abs(counts[level, c] - people(counts[level]) * totals[c] / people(totals))
            total += surplus[level]
    for level in range(1, len(counts) if total > 0 else 0):
        into[level] += gain * surplus[level] / total


@njit(cache=True)
def grow(
    rows: np.ndarray,
    classes: np.ndarray,
    starts: np.ndarray,
    categorical: np.ndarray,
    rule: tuple,
    leaves: int,
    tried: float,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split the leaf that gains most until there are `leaves`. `rule` is (class weights, entropy, leaf size).

    Returns each node's "yes" child (0 for a leaf; "no" is the next node), variable, set of levels and class
    counts, and each level's importance.
    """
    np.random.seed(seed)
    room, width = 2 * leaves - 1, starts[-1]
    children, variables, gains = np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room)
    members, totals = np.zeros((room, width), np.bool_), np.zeros((room, len(rule[0])), np.int64)
    counts, importance = np.zeros((width, len(rule[0])), np.int64), np.zeros(width)
    node_of, chosen = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.bool_)
    credits = np.zeros((room, width))
    scored, size = 0, 1
    while True:
        for node in range(scored, size):
            for row in range(len(rows)):
                chosen[row] = node_of[row] == node
                totals[node, classes[row]] += chosen[row]
            if size < room and people(totals[node]) >= 2 * rule[2]:
                level_counts(rows, classes, chosen, counts)
                gains[node], variable = best_split(
                    counts, totals[node], starts, categorical, rule, tried, members[node]
                )
                if variable >= 0:
                    variables[node], own = variable, slice(starts[variable], starts[variable + 1])
                    credit(counts[own], totals[node], members[node, own], gains[node], credits[node, own])
        parent = 0
        for node in range(size):
            parent = node if gains[node] > gains[parent] else parent
        if size == room or gains[parent] <= 0:
            return children[:size], variables[:size], members[:size], totals[:size], importance
        for row in range(len(rows)):
            if node_of[row] == parent:
                node_of[row] = size + 1
                for slot in range(rows.shape[1]):
                    if members[parent, rows[row, slot]]:
                        node_of[row] = size
        for level in range(width):
            importance[level] += credits[parent, level]
        children[parent], gains[parent] = size, 0
        scored, size = size, size + 2
