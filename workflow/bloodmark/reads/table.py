"""A sample's trimmed reads as distinct sequences with counts, and its file."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bloodmark.reads.kernels.codes import NO_UMI

ROWS_PER_GROUP = 1 << 24


@dataclass(frozen=True)
class CollapsedTable:
    """A row is a distinct sequence or, in a library with UMIs, a distinct pair of sequence and UMI."""

    bases: np.ndarray  # the distinct sequences end to end, as ASCII
    offsets: np.ndarray  # where each starts, and where the last ends
    counts: np.ndarray  # each row's reads
    sequence_of_row: np.ndarray | None = None  # only with UMIs
    umis: np.ndarray | None = None  # two bits a base, or NO_UMI where it was not read in full

    def sequences(self) -> list[str]:
        text = self.bases.tobytes().decode()
        return [text[start:end] for start, end in pairwise(self.offsets.tolist())]

    def arrow_sequences(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.bases)]
        return pa.Array.from_buffers(pa.string(), len(self.offsets) - 1, buffers)

    def abundance(self, molecules: bool) -> np.ndarray:
        """Each distinct sequence's reads or molecules. A read without a whole UMI is a molecule of its own."""
        counts = np.ascontiguousarray(self.counts, np.int64)
        if self.sequence_of_row is None:
            return counts
        if molecules:
            counts = np.where(self.umis == NO_UMI, counts, counts > 0)
        return np.bincount(self.sequence_of_row, counts, len(self.offsets) - 1).astype(np.int64)


# Arrays cross between NumPy and Arrow as buffers, because Arrow's own conversions import pandas.
def to_arrow(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def to_numpy(array: pa.Array, dtype: type, extra: int = 0) -> np.ndarray:
    return np.frombuffer(array.buffers()[1] or bytes(8), dtype)[array.offset :][: len(array) + extra]


def write_table(table: CollapsedTable, path: Path) -> None:
    sequences = table.arrow_sequences()
    columns = {"sequence": sequences, "count": to_arrow(table.counts)}
    if table.sequence_of_row is not None and table.umis is not None:
        columns["sequence"] = pa.DictionaryArray.from_arrays(to_arrow(table.sequence_of_row), sequences)
        columns["umi"] = to_arrow(table.umis)
    schema = pa.schema([pa.field(name, column.type, nullable=False) for name, column in columns.items()])
    pq.write_table(
        pa.Table.from_arrays(list(columns.values()), schema=schema),
        path,
        row_group_size=ROWS_PER_GROUP,
        use_dictionary=["sequence", "count"] if "umi" in columns else ["count"],
        dictionary_pagesize_limit=2**31 - 1,
        write_statistics=False,
        store_schema=False,  # so that other readers get plain text, not categories
    )


def read_table(path: Path) -> CollapsedTable:
    with_umis = "umi" in pq.read_schema(path).names
    with pq.ParquetFile(path, read_dictionary=["sequence"] if with_umis else None) as file:
        stored = file.read(use_threads=False).unify_dictionaries()
    sequences, counts = whole(stored["sequence"]), to_numpy(whole(stored["count"]), np.int64)
    rows: tuple[np.ndarray, ...] = ()
    if with_umis:
        rows = to_numpy(sequences.indices, np.int32), to_numpy(whole(stored["umi"]), np.int32)
        sequences = sequences.dictionary
    offsets = to_numpy(sequences, np.int32, extra=1)
    bases = np.frombuffer(sequences.buffers()[2] or b"", np.uint8)[: offsets[-1]]
    return CollapsedTable(bases, offsets, counts, *rows)


def whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def read_order(path: Path) -> np.ndarray | None:
    """Each kept read's row, in the order of the files. None for reads that came collapsed."""
    return np.memmap(path, np.uint32, "r") if path.stat().st_size else None
