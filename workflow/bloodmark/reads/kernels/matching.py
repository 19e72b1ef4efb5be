"""Matches inserts to a reference, without gaps, from seeds in a chained hash table."""

from bloodmark.reads.kernels.codes import DIFFERENCE, MAX_SHIFT, MIN_MATCHED, UNKNOWN
from bloodmark.reads.kernels.collapse import hash_of
from bloodmark.reads.kernels.vectors import (
    INTS,
    TEXT,
    count_bits,
    differing,
    equal_to,
    first_bits,
    helper,
    lowest_bit,
)

TAIL = 3  # bases at the 3' end, where enzymes add what the genome lacks
SURELY_MATCHED = 19
SUBSTITUTION_COST, ADDITION_COST = 8, 3
MAX_CANDIDATES = 5000  # of one seed, so that a user's reference full of repeats cannot stall the run


def index_seeds(
    text: TEXT, firsts: INTS, ends: INTS, spans: int, seed: int, heads: INTS, mask: int, chain: INTS
) -> int:
    """Chain the seeds that start in each span of the text, the earliest first. Place 0 ends a chain."""
    for span in range(spans - 1, -1, -1):
        for place in range(ends[span] - 1, firsts[span] - 1, -1):
            slot = hash_of(text, place, seed) & mask
            chain[place], heads[slot] = heads[slot], place
    return 0


@helper
def compare(bases: TEXT, at: int, length: int, text: TEXT, place: int, seed: int) -> tuple[int, int]:
    """The cost of the differences, or -1 if there are too many; and the bases before any added at the 3' end."""
    substituted, added, unknown, core = 0, 0, 0, length
    for done in range(0, length, 64):
        inside, body = first_bits(length - done), first_bits(length - TAIL - done)
        blank = equal_to(text, place + done, UNKNOWN) & inside
        wrong = differing(bases, at + done, text, place + done) & inside & ~blank
        substituted += count_bits(wrong & body)
        if substituted > 1:
            return -1, 0
        unknown += count_bits(blank)
        if wrong & ~body:
            added += count_bits(wrong & ~body)
            core = min(core, done + lowest_bit(wrong & ~body))
    matched = core - substituted - unknown
    # Only two whole seeds make sure that a substitution is found wherever it lies. With a loose end as well, the
    # insert is more often a piece of something else.
    doubtful = core < 2 * seed or added > 0 or (unknown > 0 and matched < SURELY_MATCHED)
    if matched < MIN_MATCHED or (substituted and doubtful):
        return -1, 0
    return SUBSTITUTION_COST * substituted + ADDITION_COST * (added + unknown), core


def match_inserts(
    bases: TEXT,
    offsets: INTS,
    inserts: int,
    text: TEXT,
    entry_at: INTS,
    origins: INTS,
    sizes: INTS,
    genes: INTS,
    seed: int,
    heads: INTS,
    mask: int,
    chain: INTS,
    mature: int,
    settled: int,
    costs: INTS,
    entries: INTS,
    starts: INTS,
    cores: INTS,
    rivals: INTS,
) -> int:
    """Improve on each insert's match, unless it costs less than `settled`. Of equals, the first entry wins.

    A rival is an entry of another gene that fits as well. With `mature`, an insert must share the entry's ends.
    """
    for insert in range(inserts):
        at, length = offsets[insert], offsets[insert + 1] - offsets[insert]
        if length < MIN_MATCHED or costs[insert] < settled:
            continue
        for earlier in range(min(length // seed, 2)):
            skipped = earlier * seed
            found = heads[hash_of(bases, at + skipped, seed) & mask]
            for _ in range(MAX_CANDIDATES):
                if not found:
                    break
                place, hit, found = found - skipped, found, chain[found]
                differences, core = compare(bases, at, length, text, place, seed)
                if differences < 0:
                    continue
                entry = entry_at[hit]
                start, shifts = place - origins[entry], DIFFERENCE - 1
                if mature:
                    end = start + core - sizes[entry]
                    if abs(start) > MAX_SHIFT or end > MAX_SHIFT:
                        continue
                    # A shifted 5' end changes a miRNA's seed and is rarer than a ragged 3' end.
                    shifts = 3 * abs(start) + abs(end)
                cost, best = DIFFERENCE * differences + shifts, entries[insert]
                if cost < costs[insert]:
                    rivals[insert] = -1
                elif cost == costs[insert] and genes[entry] != genes[best]:
                    rivals[insert] = max(entry, best)
                if cost < costs[insert] or (cost == costs[insert] and entry < best):
                    costs[insert], entries[insert], starts[insert], cores[insert] = cost, entry, start, core
            if costs[insert] < DIFFERENCE and not mature:  # the second seed finds only matches that differ
                break
    return 0
