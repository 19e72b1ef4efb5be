"""From collapsed tables to rows of counts. A sample's row never depends on another sample."""

from typing import NamedTuple

import numpy as np

from bloodmark.errors import InputError
from bloodmark.reads.native import run_kernel
from bloodmark.reads.table import CollapsedTable
from bloodmark.study.read_options import Counting

LARGEST_DIRECT_K = 10  # up to here, an array with a count for every k-mer is the quickest
KMERS_PER_PASS = 10_000_000  # so that the hash table stays within 270 MB
LONGEST_FEATURE = 600  # every name takes the room of the longest


class Row(NamedTuple):
    keys: np.ndarray  # ascending: k-mers as numbers, or sequences as bytes
    counts: np.ndarray
    total: int  # also of the features beyond `max_features`


def count_features(table: CollapsedTable, counting: Counting) -> Row:
    weights = table.abundance(counting.molecules)
    if counting.features == "sequences":
        return count_sequences(table, weights, counting.max_features)
    return count_kmers(table, weights, counting.k, counting.max_features)


def most_abundant(keys: np.ndarray, counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Of equal counts, the lowest keys are kept, so that the order of the reads does not matter."""
    if len(keys) <= most:
        return keys, counts
    least = np.partition(counts, -most)[-most]
    above = counts > least
    needed = most - int(above.sum())
    tied = np.partition(keys[counts == least], needed - 1)[:needed]
    return np.concatenate([keys[above], tied]), np.concatenate([counts[above], np.full(needed, least)])


def in_order(keys: np.ndarray, counts: np.ndarray, total: int) -> Row:
    order = np.argsort(keys, kind="stable" if keys.dtype.kind == "S" else None)
    return Row(keys[order], counts[order], total)


def count_kmers(table: CollapsedTable, weights: np.ndarray, k: int, most: int) -> Row:
    sequences = (table.bases, table.offsets, weights, len(weights), k)
    if k <= LARGEST_DIRECT_K:
        slots = np.zeros(4**k, np.int64)
        total = run_kernel("count_kmers", *sequences, 0, 0, slots, 0)
        keys = np.flatnonzero(slots)
        row = Row(keys, slots[keys], total)
        return row if len(keys) <= most else in_order(*most_abundant(row.keys, row.counts, most), total)
    distinct_at_most = min(4**k, int(np.maximum(np.diff(table.offsets)[weights > 0] - k + 1, 0).sum()))
    parts = distinct_at_most // KMERS_PER_PASS + 1
    size = 1 << (3 * distinct_at_most // parts // 2 + 64).bit_length()
    keys = counts = np.zeros(0, np.int64)
    for part in range(parts):
        slots = np.zeros((size, 2), np.int64)
        total = run_kernel("count_kmers", *sequences, part, parts, slots, size - 1)
        slots = slots[slots[:, 0] > 0]
        keys, counts = most_abundant(np.append(keys, slots[:, 1]), np.append(counts, slots[:, 0]), most)
    return in_order(keys, counts, total)


def count_sequences(table: CollapsedTable, weights: np.ndarray, most: int) -> Row:
    least = max(1, np.partition(weights, -most)[-most]) if len(weights) > most else 1
    wanted = np.flatnonzero(weights >= least)
    if (longest := np.diff(table.offsets)[wanted].max(initial=0)) > LONGEST_FEATURE:
        raise InputError(
            f"An insert has {longest:,} bases, and reads.features=sequences takes {LONGEST_FEATURE} at most. "
            f"Count k-mers, or drop such inserts with --set reads.max_length={LONGEST_FEATURE}."
        )
    text = table.bases.data
    keys, counts = np.zeros(0, "S1"), np.zeros(0, np.int64)
    step = max(most, 100_000)
    for start in range(0, len(wanted), step):  # millions may tie at a count of one
        some = wanted[start : start + step]
        places = zip(table.offsets[some].tolist(), table.offsets[some + 1].tolist(), strict=True)
        sequences = np.array([text[first:last].tobytes() for first, last in places])
        keys, counts = most_abundant(np.append(keys, sequences), np.append(counts, weights[some]), most)
    return in_order(keys, counts, int(weights.sum()))


def feature_names(keys: np.ndarray, counting: Counting) -> np.ndarray:
    if counting.features == "sequences":
        return keys
    fours = np.frombuffer(b"ACGT", np.uint8)[np.arange(256)[:, None] >> np.array([6, 4, 2, 0]) & 3]
    used = -(-counting.k // 4)
    letters = fours.view(np.uint32).ravel()[keys.astype(">i8").view(np.uint8).reshape(-1, 8)[:, 8 - used :]]
    spelt = np.ascontiguousarray(letters).view(np.uint8)[:, 4 * used - counting.k :]
    return np.ascontiguousarray(spelt).view(f"S{counting.k}").ravel()
