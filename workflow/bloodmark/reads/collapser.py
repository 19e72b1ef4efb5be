"""Gathers inserts into a collapsed table."""

from typing import BinaryIO

import numpy as np

from bloodmark.errors import InputError
from bloodmark.reads.blocks import Block
from bloodmark.reads.kernels.codes import NO_UMI
from bloodmark.reads.native import PADDING, run_kernel
from bloodmark.reads.table import CollapsedTable

MAX_SEQUENCES = 50_000_000
MAX_BASES = 1_500_000_000
MAX_UMI_READS = 150_000_000


class Collapser:
    """Sequences are numbered as they are first met. `order` gets each insert's row, as uint32."""

    def __init__(self, name: str, with_umis: bool = False, order: BinaryIO | None = None):
        self.name, self.with_umis, self.order = name, with_umis, order
        self.size = self.tagged = 0
        self.slots = np.zeros(1, np.int64)
        self.bases = np.zeros(PADDING, np.uint8)
        self.offsets = np.zeros(1, np.int32)
        self.counts = np.zeros(0, np.int64)
        # Nearly every read has a UMI of its own, so (sequence, UMI) pairs are listed and sorted, not hashed.
        self.pairs = np.zeros(0, np.int64)
        self.repeated: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, inserts: Block, umis: np.ndarray) -> np.ndarray:
        """Returns the number of each insert's sequence."""
        self.make_room(len(inserts), int(inserts.lengths.sum()))
        numbers = np.empty(len(inserts), np.int32)
        self.size = run_kernel(
            "add_sequences",
            inserts.text,
            inserts.starts,
            inserts.lengths,
            inserts.counts,
            len(inserts),
            numbers,
            self.slots,
            len(self.slots) - 1,
            self.bases,
            self.offsets,
            self.counts,
            self.size,
        )
        if self.with_umis:
            self.add_pairs(numbers.astype(np.int64) << 32 | umis - NO_UMI, inserts.counts)
        elif self.order:
            self.order.write(numbers.data)
        return numbers

    def add_pairs(self, pairs: np.ndarray, counts: np.ndarray) -> None:
        end = self.tagged + len(pairs)
        grow(self.pairs, end)
        self.pairs[self.tagged : end] = pairs
        self.tagged = end
        if counts.max(initial=1) > 1:
            self.repeated.append((pairs, counts - 1))

    def make_room(self, reads: int, bases: int) -> None:
        used = int(self.offsets[self.size])
        if self.size > MAX_SEQUENCES or used > MAX_BASES or self.tagged > MAX_UMI_READS:
            raise InputError(
                f"{self.name}: a sample may hold {MAX_SEQUENCES:,} distinct sequences, {MAX_BASES:,} bases in "
                f"them and {MAX_UMI_READS:,} reads with UMIs, and this one has more. Read only its start, "
                "with --set reads.first=10000000."
            )
        grow(self.bases, used + bases + PADDING)
        grow(self.offsets, self.size + reads + 1)
        grow(self.counts, self.size + reads)
        if 3 * (self.size + reads) > 2 * len(self.slots):
            old, self.slots = self.slots, np.zeros(2 << (self.size + reads).bit_length(), np.int64)
            run_kernel("move_slots", old, len(old), self.slots, len(self.slots) - 1)

    def finish(self) -> CollapsedTable:
        del self.slots
        bases, offsets = self.bases[: self.offsets[self.size]], self.offsets[: self.size + 1]
        if not self.with_umis:
            return CollapsedTable(bases, offsets, self.counts[: self.size])
        pairs = self.pairs[: self.tagged]
        del self.pairs
        places = np.argsort(pairs) if self.order else None
        pairs.sort()
        is_new = np.ones(len(pairs) + 1, bool)
        is_new[1:-1] = pairs[1:] != pairs[:-1]
        if self.order:
            rows = np.empty(len(pairs), np.uint32)
            rows[places] = np.cumsum(is_new[:-1], dtype=np.uint32) - 1
            self.order.write(rows.data)
        pairs, places = pairs[is_new[:-1]], None
        counts = np.diff(np.flatnonzero(is_new))
        for repeated, more in self.repeated:
            np.add.at(counts, np.searchsorted(pairs, repeated), more)
        umis, sequences = pairs.view(np.int32).reshape(-1, 2).T
        return CollapsedTable(bases, offsets, counts, sequences.copy(), umis + NO_UMI)


def grow(array: np.ndarray, size: int) -> None:
    """In place: the system moves a large array's pages, where a copy would double the peak."""
    if size > len(array):
        array.resize(size + size // 4, refcheck=False)
