"""Runs of a table's rows. Cells stay in Arrow arrays, because a large table has too many for Python."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bloodmark.errors import InputError
from bloodmark.io.text import Record
from bloodmark.tables.parquet import ParquetBlock

BLOCK_CHARACTERS = 4_000_000
NEXT_SECTION = re.compile(r"!series_matrix_table_end|\[\w[\w ]* (Profile|Table|Probes)\]")


class TextBlock:
    def __init__(self, records: list[Record], width: int) -> None:
        self.lines = np.array([line for line, _ in records])
        self.width = width
        self.cells = pc.split_pattern(pa.array([text for _, text in records], pa.string()), "\t").flatten()

    def text(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """These cells, row after row."""
        return self.cells.take((rows[:, None] * self.width + columns).ravel())

    def pieces(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[slice, pa.Array]]:
        yield slice(None), self.text(rows, columns)


Block = TextBlock | ParquetBlock


def names_in(block: Block, column: int, most: int | None = None) -> list[str]:
    rows = np.arange(len(block.lines))[:most]
    return [name.strip() for name in block.text(rows, np.array([column])).to_pylist()]


def text_blocks(records: Iterable[Record], width: int, path: Path) -> Iterator[TextBlock]:
    pending: list[Record] = []
    size = 0
    for line, text in records:
        if text.count("\t") != width - 1:
            given, filled = text.count("\t") + 1, text.rstrip().count("\t") + 1
            if NEXT_SECTION.fullmatch(text.rstrip()):
                break  # GenomeStudio's next section is a table of control probes
            if filled == 1 or text.startswith("#"):
                continue
            if filled > width or given < width:
                raise InputError(
                    f"{path}, row {line} has {filled if filled > width else given} cells, but the "
                    f"header has {width}. Check that the file is whole, and that cells which hold the "
                    "separator are in quotes."
                )
            text = "\t".join(text.split("\t")[:width])
        pending.append((line, text))
        size += len(text)
        if size > BLOCK_CHARACTERS:
            yield TextBlock(pending, width)
            pending, size = [], 0
    if pending:
        yield TextBlock(pending, width)
