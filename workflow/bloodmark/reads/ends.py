"""Finds added bases at the inserts' ends without any reference, from how reads resemble each other.

Reads that share an anchor of 12 bases come from one RNA. A base that differs among them is random, and one that
all RNAs share is fixed. The kit added both.
"""

from typing import NamedTuple

import numpy as np

from bloodmark.reads.blocks import Block

ANCHOR, LEAD = 12, 8  # it is sought this far into the insert
LONGEST_5P, LONGEST_3P = 64, 32
MIN_SHARING, MIN_SHARE = 8, 0.1  # among thousands of unlike reads, a few share an anchor by chance
RANDOM_AGREEMENT = 0.55  # two random bases agree a quarter of the time, and two true ones nearly always
CLEARLY_RANDOM, CLEARLY_TRUE = 0.35, 0.85
MANY_RNAS, FIXED_SHARE = 20, 0.95
BASE_OF = np.frombuffer(bytes(b"ACGT".find(byte) % 5 for byte in range(256)), np.uint8)


class End(NamedTuple):
    bases: int
    is_clear: bool  # the added bases look wholly unlike the insert's
    rnas: int


def bases_at(reads: Block, places: np.ndarray) -> np.ndarray:
    """0 to 3, or 4 for any other letter. `places` has a row for each read, or one for all."""
    return BASE_OF[reads.text.take(reads.starts[:, None] + places, mode="clip")]


def anchors(reads: Block, at: int) -> np.ndarray:
    return bases_at(reads, np.arange(at, at + ANCHOR)) @ 5 ** np.arange(ANCHOR)


def added_run(bases: np.ndarray, keys: np.ndarray, counts: np.ndarray, fixed_too: bool) -> End | None:
    """How many of the first columns the kit added. None if too few reads share a key."""
    group = np.unique(keys, return_inverse=True)[1]
    sizes = np.bincount(group, counts)
    shared = sizes > 1
    if sizes[shared].sum() < max(MIN_SHARING, MIN_SHARE * sizes.sum()):
        return None
    rows, sizes, width = shared[group], sizes[shared, None], bases.shape[1]
    cells = ((shared.cumsum() - 1)[group[rows], None] * width + np.arange(width)) * 5 + bases[rows]
    seen = np.bincount(cells.ravel(), counts[rows].repeat(width), len(sizes) * width * 5).reshape(
        -1, width, 5
    )
    # Every RNA has a say, so that one abundant oddity cannot decide.
    weights = np.sqrt(sizes[:, 0] - 1)
    # The reads of a rare RNA may all be PCR copies of one molecule, which agree in random bases too.
    abundant = np.argsort(-weights, kind="stable")[:MANY_RNAS]
    of_pairs = ((seen**2).sum(axis=2) - sizes) / (sizes * (sizes - 1))
    agreement = np.average(of_pairs[abundant], 0, weights[abundant])
    if fixed_too and len(sizes) >= MANY_RNAS:
        agreement[np.average(seen / sizes[..., None], 0, weights).max(axis=1) > FIXED_SHARE] = 0.25
    # Ligases prefer some outermost bases strongly, so a run is judged by its mean and its innermost base.
    means = agreement.cumsum() / np.arange(1, width + 1)
    run = int(np.flatnonzero(np.maximum(agreement, means) < RANDOM_AGREEMENT).max(initial=-1)) + 1
    is_clear = agreement[run - 1] < CLEARLY_RANDOM if run else agreement[:4].mean() > CLEARLY_TRUE
    return End(run, bool(is_clear), len(sizes))


def added_5p(inserts: Block, fixed_too: bool) -> End | None:
    """The anchor moves on until it is well past the added bases."""
    at = LEAD
    while at <= LONGEST_5P:
        long = inserts.take(inserts.lengths >= at + ANCHOR)
        if long.counts.sum() < MIN_SHARE * inserts.counts[inserts.lengths >= LEAD + ANCHOR].sum():
            break
        end = added_run(bases_at(long, np.arange(at)), anchors(long, at), long.counts, fixed_too)
        # An anchor among fixed bases makes all reads look like one RNA's.
        if end and end.bases + LEAD // 2 <= at and (end.rnas >= MANY_RNAS or not fixed_too):
            return end
        at = max(at + LEAD // 2, end.bases + LEAD if end else 0)
    # A library of few RNAs cannot show which bases are fixed.
    return added_5p(inserts, fixed_too=False) if fixed_too else None


def is_rich_in_g(inserts: Block, start: int, stop: int) -> bool:
    long = inserts.take(inserts.lengths >= stop)
    return bool(len(long) and np.mean(bases_at(long, np.arange(start, stop)) == BASE_OF[ord("G")]) > 0.6)


def added_3p(inserts: Block, start: int, fixed_too: bool) -> End | None:
    long = inserts.take(inserts.lengths >= start + LEAD + ANCHOR)
    if not len(long):
        return None
    # A run through all these columns would leave no insert.
    width = min(LONGEST_3P, max(LEAD, int(np.median(long.lengths)) - start - ANCHOR))
    keys = anchors(long, start + 2) + 5**ANCHOR * long.lengths
    end = added_run(
        bases_at(long, long.lengths[:, None] - 1 - np.arange(width)), keys, long.counts, fixed_too
    )
    if end is None or end.bases < width:
        return end
    return added_3p(inserts, start, fixed_too=False) if fixed_too else None
