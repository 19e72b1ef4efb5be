"""Stacks samples' rows into the cohort's sparse matrix."""

import tempfile
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bloodmark.errors import InputError
from bloodmark.features.counting import LARGEST_DIRECT_K, Row, feature_names
from bloodmark.reads.options import Counting

MAX_VALUES = 1_000_000_000  # 8 GB
MAX_NAME_BYTES = 2_000_000_000
ROWS_TO_JUDGE = 20


class SparseRows(NamedTuple):
    """The parts of a CSR array. `Dataset.save` takes them as they are, which spares the job SciPy's import."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray


class Vocabulary:
    """The keys of any row, in order."""

    def __init__(self, counting: Counting):
        is_direct = counting.features == "kmers" and counting.k <= LARGEST_DIRECT_K
        self.seen = np.zeros(4**counting.k, bool) if is_direct else None
        self.keys = np.zeros(0, np.int64 if counting.features == "kmers" else "S1")
        self.waiting: list[np.ndarray] = []
        self.waiting_keys = 0

    def add(self, keys: np.ndarray) -> None:
        if self.seen is not None:
            self.seen[keys] = True
            return
        self.waiting.append(keys)
        self.waiting_keys += len(keys)
        if self.waiting_keys > len(self.keys):  # so that each key is sorted only a few times
            self.merge()

    def merge(self) -> None:
        width = max(keys.itemsize for keys in (self.keys, *self.waiting))
        if (len(self.keys) + self.waiting_keys) * width > 2 * MAX_NAME_BYTES:
            raise too_large(f"names of more than {MAX_NAME_BYTES:,} letters")
        keys = np.concatenate([self.keys, *self.waiting])
        self.waiting, self.waiting_keys = [], 0
        keys.sort(kind="stable" if keys.dtype.kind == "S" else None)
        self.keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]

    def close(self) -> None:
        if self.seen is None:
            self.merge()
        else:
            self.keys, self.columns = np.flatnonzero(self.seen), np.cumsum(self.seen, dtype=np.int32) - 1

    def locate(self, keys: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.keys, keys) if self.seen is None else self.columns[keys]


def too_large(what: str) -> InputError:
    return InputError(
        f"The matrix of features would hold {what}, which is the limit. Lower reads.max_features (models use "
        "the 50,000 most abundant) or reads.k. No reads will be read again."
    )


def stack_rows(
    rows: Iterable[Row], counting: Counting, n_rows: int
) -> tuple[SparseRows, np.ndarray, np.ndarray]:
    """The matrix, its features' names and its rows' totals. Rows wait on disk until the columns are known."""
    vocabulary, ends, totals, largest = Vocabulary(counting), [0], [], 0
    with tempfile.TemporaryFile(dir=".") as waiting:
        for row in rows:
            vocabulary.add(row.keys)
            largest = max(largest, int(row.counts.max(initial=0)))
            for array in (row.keys, row.counts):
                np.save(waiting, array if array.dtype.kind == "S" else narrowed(array))
            ends.append(ends[-1] + len(row.keys))
            totals.append(row.total)
            expected = ends[-1] / len(totals) * n_rows if len(totals) >= ROWS_TO_JUDGE else 0
            if max(ends[-1], expected / 1.25) > MAX_VALUES:
                raise too_large(f"more than {MAX_VALUES:,} counts")
        vocabulary.close()
        data = np.empty(ends[-1], np.int32 if largest < 2**31 else np.int64)
        indices = np.empty(ends[-1], np.int32)
        waiting.seek(0)
        for start, end in pairwise(ends):
            indices[start:end] = vocabulary.locate(np.load(waiting))
            data[start:end] = np.load(waiting)
    matrix = SparseRows(data, indices, np.array(ends, np.int32))
    return matrix, feature_names(vocabulary.keys, counting), np.array(totals, np.int64)


def narrowed(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.int32) if numbers.max(initial=0) < 2**31 else numbers
