"""A table file as a header and blocks of rows, whatever lies above the header."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path

from bloodmark.errors import InputError
from bloodmark.io.spellings import SAMPLE_HEADERS
from bloodmark.io.text import Record, cells_of, read_records
from bloodmark.settings.tables import TableSettings
from bloodmark.tables.adat import adat_records
from bloodmark.tables.blocks import Block, text_blocks
from bloodmark.tables.formats import signal_names
from bloodmark.tables.limits import check_size
from bloodmark.tables.matching import Matcher
from bloodmark.tables.mirtop import COLDATA, gff_records
from bloodmark.tables.names import NUMERIC, best_names, controls_among, is_numeric, told_apart
from bloodmark.tables.parquet import open_parquet

HEAD_ROWS, HEAD_CHARACTERS = 60, 8_000_000
ALLELE = re.compile(r"(?:HLA-)?(\w+)\*\d.*")


@dataclass
class Source:
    path: Path
    header: list[str]
    blocks: Iterator[Block]
    titles: dict[str, str] = field(default_factory=dict)  # a series matrix's other name for each sample
    controls: set[str] = field(default_factory=set)  # features that the file marks as controls or QC measures
    messages: list[str] = field(default_factory=list)  # on what was inferred


def open_source(path: Path, matcher: Matcher, settings: TableSettings) -> Source:
    if (parquet := open_parquet(path)) is not None:
        return Source(path, parquet.header, iter([parquet]))
    records = read_records(path, settings.worksheet)
    head, titles = take_head(records), dict[str, str]()
    if head and head[0][1].startswith(("^HEADER", "!Checksum")):
        (names, *rows), controls = adat_records(chain(head, records), path, matcher, settings.id_column)
        header = cells_of(names[1])
        return Source(path, header, text_blocks(rows, len(header), path), controls=controls)
    if is_spaced(head):
        records = ((line, "\t".join(text.split())) for line, text in chain(head, records))
        head = take_head(records)
    if head and head[0][1].rstrip() == "<Header>":
        records = code_summary(chain(head, records))
        head = take_head(records)
    elif any(COLDATA.match(text) for _, text in head):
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
    if header := header_from_cells(head, path, matcher):
        return Source(path, header, text_blocks(chain(head, records), len(header), path))
    start = find_header(head, matcher)
    header = complete_header(cells_of(head[start][1]), head[start + 1 :])
    source = Source(path, header, text_blocks(chain(head[start + 1 :], records), len(header), path), titles)
    if not matcher.count(signal_names(header[1:])):
        name_columns(source, head[start + 1 :], matcher)
    return source


def is_spaced(head: list[Record]) -> bool:
    """Whether only spaces part the cells, as in PLINK's and PyHLA's files."""
    widths = {len(text.split()) for _, text in head}
    return len(widths) == 1 and not any("\t" in text or '"' in text for _, text in head)


def header_from_cells(head: list[Record], path: Path, matcher: Matcher) -> list[str]:
    """Headings for a file that has none: one sample's counts, or alleles that name their own loci."""
    first = cells_of(head[0][1])
    if any(map(ALLELE.fullmatch, first)) and any(map(matcher.find, first[:2])):
        columns = zip(*(cells_of(text) for _, text in head), strict=False)
        loci = [next(filter(None, map(ALLELE.fullmatch, cells)), None) for cells in columns]
        return [locus[1] if locus else f"column {number}" for number, locus in enumerate(loci, 1)]
    numbers = len(first) > 1 and all(map(NUMERIC.fullmatch, first[1:]))
    # Numbers that head the columns are ids, and one of them is then the file's own sample.
    if numbers and (owner := matcher.owner(path)) and owner not in first[1:]:
        return [f"column {number + 1}" for number in range(len(first))]
    return []


def name_columns(source: Source, below: list[Record], matcher: Matcher) -> None:
    """Of several rows of headings, such as Olink's panel, assay and id, takes the one that names things."""
    header = source.header
    rows = [header[1:]]
    for _, text in below:
        cells = cells_of(text)
        if len(cells) != len(header) or any(map(matcher.find, cells[:10])) or is_numeric(cells[1:]):
            break
        rows.append(cells[1:])
    # A genotype table has each heading twice, above rows of text that may be people outside the sheet.
    if len(rows) == 1 or is_keyed(header) or any(map(ALLELE.fullmatch, rows[1])):
        return
    named = max(len(set(row)) for row in rows) > 2 * len(set(rows[0])) or len(set(rows[0])) == len(rows[0])
    best = best_names(rows) if named else 0
    ids = (row for row in rows[:best:-1] if len(set(row) - {""}) == sum(map(bool, row)) > len(row) / 2)
    names = told_apart(rows[best], next(ids, [""] * len(rows[0]))) if named else rows[0]
    for row in rows:
        source.controls |= controls_among(names, row)
    source.header = [header[0], *names]
    if best:
        source.messages.append(f"{source.path.name}: features are named by row {below[best - 1][0]}.")


def take_head(records: Iterator[Record]) -> list[Record]:
    head, size, rows = [], 0, 0
    for record in records:
        head.append(record)
        size += len(record[1])
        rows += not record[1].startswith("#")
        if rows >= HEAD_ROWS or (size > HEAD_CHARACTERS and len(head) > 2):
            break
    return head


def code_summary(records: Iterator[Record]) -> Iterator[Record]:
    """The table of a NanoString RCC file, which holds one sample."""
    table = islice(dropwhile(lambda record: not record[1].startswith("<Code_Summary>"), records), 1, None)
    return takewhile(lambda record: not record[1].startswith("</Code_Summary>"), table)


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
            # One sample beside a number is a row of a long table, however many of its cells are words.
            numbers = (cell for cell in cells if NUMERIC.fullmatch(cell) and not matcher.find(cell))
            if (
                is_numeric(cells[1:])
                or matcher.find(cells[0])
                or (matcher.count(cells) == 1 and any(numbers))
            ):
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
