"""A table file as a header and blocks of rows, whatever lies above the header."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, dropwhile
from pathlib import Path

from bloodmark.errors import InputError
from bloodmark.io.spellings import MISSING, SAMPLE_HEADERS
from bloodmark.io.text import Record, cells_of, read_records
from bloodmark.tables.blocks import Block, text_blocks
from bloodmark.tables.formats import signal_names
from bloodmark.tables.limits import check_size
from bloodmark.tables.matching import Matcher
from bloodmark.tables.mirtop import COLDATA, gff_records
from bloodmark.tables.parquet import open_parquet

HEAD_ROWS, HEAD_CHARACTERS = 60, 8_000_000
NUMERIC = re.compile(r"[<>+-]?\s*[.,]?\d[\d.,eE+-]*")


@dataclass
class Source:
    path: Path
    header: list[str]
    blocks: Iterator[Block]
    titles: dict[str, str] = field(default_factory=dict)  # a series matrix's other name for each sample


def open_source(path: Path, matcher: Matcher, worksheet: str | None) -> Source:
    if (parquet := open_parquet(path)) is not None:
        return Source(path, parquet.header, iter([parquet]))
    records = read_records(path, worksheet)
    head, titles = take_head(records), dict[str, str]()
    if any(COLDATA.match(text) for _, text in head):
        records = gff_records(chain(head, records), path)
        head = take_head(records)
    elif head and head[0][1].startswith(("!Series_", "!Sample_", "!series_matrix")):
        records, titles = series_records(chain(head, records))
        head = take_head(records)
        if len(head) < 2 or head[1][1].startswith("!"):
            raise InputError(
                f"{path} is a GEO series matrix with no values, as those of sequencing studies are. "
                "Use the series' supplementary table, or start from its reads with `bloodmark init`."
            )
    if len(head) < 2 or not any("\t" in text for _, text in head):
        raise InputError(
            f"{path} holds no table. It needs a header and at least one row, with cells separated by tabs, "
            "commas or semicolons."
        )
    check_size(path, 1, max(text.count("\t") for _, text in head))
    start = find_header(head, matcher)
    header = complete_header(cells_of(head[start][1]), head[start + 1 :])
    return Source(path, header, text_blocks(chain(head[start + 1 :], records), len(header), path), titles)


def take_head(records: Iterator[Record]) -> list[Record]:
    head, size, rows = [], 0, 0
    for record in records:
        head.append(record)
        size += len(record[1])
        rows += not record[1].startswith("#")
        if rows >= HEAD_ROWS or (size > HEAD_CHARACTERS and len(head) > 2):
            break
    return head


def series_records(records: Iterator[Record]) -> tuple[Iterator[Record], dict[str, str]]:
    """The table of a GEO series matrix, and the title of each sample."""
    described: dict[str, list[str]] = {}

    def is_metadata(record: Record) -> bool:
        key, *values = cells_of(record[1])
        described[key] = values
        return "!series_matrix_table_begin" not in described

    table = dropwhile(is_metadata, records)
    next(table, None)
    names = (described.get(key, []) for key in ("!Sample_geo_accession", "!Sample_title"))
    return (row for row in table if not row[1].startswith("!")), dict(zip(*names, strict=False))


def is_numeric(cells: list[str]) -> bool:
    values = cells[1:200]
    return 2 * sum(bool(NUMERIC.fullmatch(cell)) or cell.casefold() in MISSING for cell in values) > len(
        values
    )


def find_header(head: list[Record], matcher: Matcher) -> int:
    """Titles and comments are rows with few cells; of several full rows of text, one may name the samples."""
    widths = [text.count("\t") for _, text in head]
    rows = {
        index: cells_of(text.rstrip())
        for index, (_, text) in enumerate(head)
        if not text.startswith("#") or widths[index] in widths[index + 1 : index + 2]
    } or {0: cells_of(head[0][1])}
    filled = {index: 1 + sum(map(bool, cells[1:])) for index, cells in rows.items()}
    most = max(filled.values())
    start = next(index for index in rows if filled[index] >= min(most, max(2, int(0.8 * most))))
    candidates = [index for index in rows if index <= start]
    for index, cells in rows.items():
        if index > start:
            if is_numeric(cells) or matcher.find(cells[0]):
                break
            candidates.append(index)
    named = {index: matcher.count(signal_names(rows[index])[len(rows[index]) > 1 :]) for index in candidates}
    naming = max(candidates, key=lambda index: (named[index], filled[index]))
    if 2 * named[naming] > filled[naming] or (
        named[naming] and naming <= start + 1 and not is_keyed(rows[start])
    ):
        return naming
    following = start + 1 in candidates and filled[start + 1] > filled[start] + 1 - is_keyed(rows[start + 1])
    return start + 1 if following else start


def is_keyed(header: list[str]) -> bool:
    """Whether the header says that its rows are samples."""
    return any(name.casefold() in SAMPLE_HEADERS for name in header[:10])


def complete_header(header: list[str], rows: list[Record]) -> list[str]:
    """R's write.table gives row names no heading; other programs end the header with a separator."""
    widths = Counter(text.count("\t") + 1 for _, text in rows)
    width = widths.most_common(1)[0][0] if widths else len(header)
    reaching = any(text.rstrip().count("\t") + 1 == width for _, text in rows)
    if width == len(header) + 1 and reaching and header[0] and not is_keyed(header[:1]):
        return ["", *header]
    while len(header) > width and not header[-1]:
        header.pop()
    return header
