"""A Parquet file as one block, read a few columns at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from bloodmark.errors import InputError
from bloodmark.io.text import open_bytes
from bloodmark.matrices import chunks
from bloodmark.tables.limits import check_size

MAGIC = b"PAR1"


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Copy or write it again.") from None


class ParquetBlock:
    def __init__(self, source: object, path: Path) -> None:
        import pyarrow.parquet as pq

        self.path = path
        with damage_named(path):
            self.file = pq.ParquetFile(source, pre_buffer=False)
            check_size(path, self.file.metadata.num_rows, self.file.metadata.num_columns - 1)
            schema = self.file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", [])
            self.lines = np.arange(1, self.file.metadata.num_rows + 1)
            flat = (field for field in schema if not pa.types.is_nested(field.type))
            self.fields = sorted(flat, key=lambda field: field.name not in index)  # pandas stores it last
            if twice := [name for name, uses in Counter(schema.names).items() if uses > 1]:
                raise InputError(f"{path} has two columns called {twice[0]!r}. Rename or remove one.")
        self.header = [re.sub(r"^__index_level_\d+__$", "", field.name).strip() for field in self.fields]

    def text(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """These cells, row after row."""
        with damage_named(self.path):
            parts = [part.take(rows).cast(pa.string()).combine_chunks() for part in self._read(columns)]
        by_column = pa.concat_arrays([pa.array([], pa.string()), *parts]).fill_null("")
        return by_column.take(np.arange(len(by_column)).reshape(len(columns), len(rows)).T.ravel())

    def pieces(
        self, rows: np.ndarray, columns: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray | pa.Array]]:
        """Positions among `columns`, with their numbers if they are stored as such, and else their text."""
        types = (self.fields[column].type for column in columns)
        typed = np.array([pa.types.is_integer(each) or pa.types.is_floating(each) for each in types])
        for read, places in ((self._numbers, np.flatnonzero(typed)), (self.text, np.flatnonzero(~typed))):
            for part in chunks(len(places), len(self.lines)):
                yield places[part], read(rows, columns[places[part]])

    def _numbers(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        with damage_named(self.path), np.errstate(over="ignore", invalid="ignore"):
            return np.array([part.to_numpy() for part in self._read(columns)], np.float32).T[rows]

    def _read(self, columns: np.ndarray) -> list[pa.ChunkedArray]:
        names = [self.fields[column].name for column in columns]
        table = self.file.read(names, use_threads=False)
        table.validate(full=True)
        if names and table.num_rows != len(self.lines):
            raise ValueError("its columns are not as long as it states")
        return [table.column(name) for name in names]


def open_parquet(path: Path) -> ParquetBlock | None:
    """None if the file is something else."""
    # Parquet is compressed inside, so its name may end in .gz when the file itself is not gzip.
    with open_bytes(path, decompress=False) as stream:
        if stream.read(4) == MAGIC:
            return ParquetBlock(path, path)
    with open_bytes(path) as stream:
        return ParquetBlock(pa.BufferReader(MAGIC + stream.read()), path) if stream.read(4) == MAGIC else None
