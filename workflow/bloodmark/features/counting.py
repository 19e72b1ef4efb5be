"""From collapsed tables to rows of counts. A sample's row never depends on another sample."""

from typing import NamedTuple

import numpy as np

from bloodmark.errors import InputError
from bloodmark.reads.native import run_kernel
from bloodmark.reads.options import Counting
from bloodmark.reads.table import CollapsedTable
from bloodmark.small_rnas.matching import Matcher, of_the_sample

LARGEST_DIRECT_K = 10  # up to here, an array with a count for every k-mer is the quickest
KMERS_PER_PASS = 10_000_000  # so that the hash table stays within 270 MB
LONGEST_FEATURE = 600  # every name takes the room of the longest
NAMES_AT_ONCE = 10_000


class Row(NamedTuple):
    keys: np.ndarray  # ascending: k-mers as numbers, or sequences and molecules' names as bytes
    counts: np.ndarray
    total: int  # also of the features beyond `max_features`, and of inserts that are no named molecule


def count_features(table: CollapsedTable, counting: Counting, matcher: Matcher | None = None) -> Row:
    weights = table.abundance(counting.molecules)
    if counting.features == "molecules":
        assert matcher is not None
        return count_molecules(table, weights, matcher)
    if counting.features == "sequences":
        return count_sequences(table, weights, counting.max_features)
    return count_kmers(table, weights, counting.k, counting.max_features)


def cutoff(counts: np.ndarray, most: int) -> int:
    """The lowest count that at most `most` features exceed.

    Equal counts stay or go together. Any choice among the millions seen once would be arbitrary, and would give the
    cohort's matrix a column for each.
    """
    return int(np.sort(counts)[-most - 1]) if len(counts) > most else 0


def count_kmers(table: CollapsedTable, weights: np.ndarray, k: int, most: int) -> Row:
    sequences = (table.bases, table.offsets, weights, len(weights), k)
    if k <= LARGEST_DIRECT_K:
        slots = np.zeros(4**k, np.int64)
        total = run_kernel("count_kmers", *sequences, 0, 0, slots, 0)
        keys = np.flatnonzero(slots > cutoff(slots, most))
        return Row(keys, slots[keys], total)
    distinct_at_most = min(4**k, int(np.maximum(np.diff(table.offsets)[weights > 0] - k + 1, 0).sum()))
    parts = distinct_at_most // KMERS_PER_PASS + 1
    size = 1 << (3 * distinct_at_most // parts // 2 + 64).bit_length()
    pairs, too_few = np.zeros((0, 2), np.int64), 0
    for part in range(parts):
        slots = np.zeros((size, 2), np.int64)
        total = run_kernel("count_kmers", *sequences, part, parts, slots, size - 1)
        pairs = np.concatenate([pairs, slots.compress(slots[:, 0] > too_few, axis=0)])
        too_few = max(too_few, cutoff(pairs[:, 0], most))
        pairs = pairs.compress(pairs[:, 0] > too_few, axis=0)
    order = np.argsort(pairs[:, 1])
    return Row(pairs[order, 1], pairs[order, 0], total)


def count_sequences(table: CollapsedTable, weights: np.ndarray, most: int) -> Row:
    wanted = np.flatnonzero(weights > cutoff(weights, most))
    starts, ends = table.offsets[wanted], table.offsets[wanted + 1]
    if (longest := (ends - starts).max(initial=0)) > LONGEST_FEATURE:
        raise InputError(
            f"An insert has {longest:,} bases, and reads.features=sequences takes {LONGEST_FEATURE} at most. "
            f"Count k-mers, or drop such inserts with --set reads.max_length={LONGEST_FEATURE}."
        )
    text = table.bases.tobytes()
    keys = np.array([text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)], "S")
    order = np.argsort(keys, kind="stable")
    return Row(keys[order], weights[wanted[order]], int(weights.sum()))


def count_molecules(table: CollapsedTable, weights: np.ndarray, matcher: Matcher) -> Row:
    counts = matcher.count(table, weights)
    wanted = np.flatnonzero(of_the_sample(matcher.biotypes) & (counts > 0))
    keys = np.array([name.encode() for name in matcher.names[wanted].tolist()], "S")
    order = np.argsort(keys)
    return Row(keys[order], counts[wanted[order]], int(counts.sum()))


def feature_names(keys: np.ndarray, counting: Counting) -> np.ndarray:
    if counting.features == "molecules":
        return np.array([key.decode() for key in keys.tolist()], str)
    if counting.features == "sequences":
        return keys
    bases, shifts = np.frombuffer(b"ACGT", np.uint8), 2 * np.arange(counting.k)[::-1]
    letters = np.empty((len(keys), counting.k), np.uint8)
    for start in range(0, len(keys), NAMES_AT_ONCE):
        some = slice(start, start + NAMES_AT_ONCE)
        letters[some] = bases.take(keys[some, None] >> shifts & 3)
    return letters.view(f"S{counting.k}").ravel()
