"""Finds a 3' adapter by cutadapt's default rules: an error in every ten bases, three bases at a read's end.

Nearly every read holds the adapter with one wrong base at most, or no trace of it, which a few vector comparisons
settle. The others are aligned.
"""

from bloodmark.reads.kernels.vectors import (
    TEXT,
    WORDS,
    count_bits,
    differing,
    equal_to,
    first_bits,
    helper,
    lowest_bit,
)

BASES_PER_ERROR = 10
SHORTEST_OVERLAP = 3
SEED = BASES_PER_ERROR // 2  # a match with e errors holds one of the adapter's first e + 1 seeds intact


@helper
def seed_hits(text: TEXT, at: int, adapter: TEXT, offset: int) -> int:
    """The mask of the places that hold the adapter's seed at `offset`."""
    hits = -1
    for i in range(SEED):
        hits &= equal_to(text, at + i, adapter[offset + i])
    return hits


@helper
def compare(text: TEXT, start: int, length: int, adapter: TEXT, size: int) -> int:
    """Where a match of ten bases or more starts, with one mismatch at most. Else `length`."""
    nearly, at, last = length, 0, length - BASES_PER_ERROR
    while at <= last:
        hits = seed_hits(text, start + at, adapter, 0) | seed_hits(text, start + at + SEED, adapter, SEED)
        hits &= first_bits(last + 1 - at)
        while hits:
            bit = lowest_bit(hits)
            place = at + bit
            if place > nearly + size // 2:
                return nearly
            errors = count_bits(
                differing(text, start + place, adapter, 0) & first_bits(min(size, length - place))
            )
            if errors == 0:
                return place
            if errors == 1 and size >= BASES_PER_ERROR:
                nearly = min(nearly, place)  # an overlapping exact match, as in poly(A), is still better
            hits ^= 1 << bit
        at += 64
    return nearly


@helper
def has_seed(text: TEXT, start: int, length: int, adapter: TEXT, size: int) -> bool:
    for seed in range(size // BASES_PER_ERROR + 1):
        # Only a match of nine read bases or more can hold an error.
        last = length - (SEED if seed else BASES_PER_ERROR - 1)
        for at in range(0, last + 1, 64):
            if seed_hits(text, start + at, adapter, seed * SEED) & first_bits(last + 1 - at):
                return True
    return False


@helper
def align(text: TEXT, start: int, length: int, adapter: TEXT, size: int, column: WORDS) -> int:
    """Where the best alignment starts: the leftmost, unless one that overlaps it scores more.

    Cell i of the column holds the errors, score and start of the best alignment of the adapter's first i bases.
    """
    allowed = size // BASES_PER_ERROR
    for i in range(size + 1):
        column[3 * i], column[3 * i + 1], column[3 * i + 2] = i, -2 * i, 0
    best, best_score, alive, filled = length, -1, min(size, allowed + 1), 0
    for j in range(length):
        errors, score, origin = 0, 0, j
        column[2] = j + 1
        for cell in range(3, 3 * alive + 3, 3):
            if adapter[cell // 3 - 1] == text[start + j]:
                score += 1
            elif errors <= column[cell] and errors <= column[cell - 3]:
                errors, score = errors + 1, score - 1
            else:
                gap = cell - 3 if column[cell - 3] <= column[cell] else cell
                errors, score, origin = column[gap] + 1, column[gap + 1] - 2, column[gap + 2]
            column[cell], errors = errors, column[cell]
            column[cell + 1], score = score, column[cell + 1]
            column[cell + 2], origin = origin, column[cell + 2]
        filled = alive
        while column[3 * alive] > allowed:
            alive -= 1
        if alive < size:
            alive += 1
        elif column[3 * size + 1] > best_score and column[3 * size + 2] <= best + size // 2:
            best_score, best = column[3 * size + 1], column[3 * size + 2]
    for i in range(filled, SHORTEST_OVERLAP - 1, -1):
        fits = column[3 * i] <= i // BASES_PER_ERROR
        if fits and column[3 * i + 1] > best_score and column[3 * i + 2] <= best + size // 2:
            best_score, best = column[3 * i + 1], column[3 * i + 2]
    return best


@helper
def find_adapter(text: TEXT, start: int, length: int, adapter: TEXT, size: int, column: WORDS) -> int:
    """The number of the read's bases before the adapter."""
    found = compare(text, start, length, adapter, size)
    if found < length:
        return found
    if has_seed(text, start, length, adapter, size):
        return align(text, start, length, adapter, size, column)
    for place in range(max(length - BASES_PER_ERROR + 1, 0), length - SHORTEST_OVERLAP + 1):
        if not differing(text, start + place, adapter, 0) & first_bits(min(size, length - place)):
            return place
    return length
