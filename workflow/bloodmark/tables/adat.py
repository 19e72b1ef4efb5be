"""SomaScan's ADAT, rewritten with a row for each sample and a column for each aptamer."""

from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path

from bloodmark.errors import InputError, suggest
from bloodmark.io.text import Record, cells_of
from bloodmark.tables.matching import Matcher
from bloodmark.tables.names import controls_among


def adat_records(
    records: Iterator[Record], path: Path, matcher: Matcher, id_column: str | None
) -> tuple[list[Record], set[str]]:
    """The table, and the aptamers that are controls. The samples' own fields, such as age, are no features."""
    table = islice(dropwhile(lambda record: not record[1].startswith("^TABLE_BEGIN"), records), 1, None)
    rows = list(table)
    # The rows that describe the aptamers are indented past the fields that describe the samples.
    indent = len(rows[0][1]) - len(rows[0][1].lstrip("\t")) if rows else 0
    start = next((i for i, (_, text) in enumerate(rows) if not text.startswith("\t" * indent)), 0)
    described = {cells[0]: cells[1:] for cells in (cells_of(text)[indent:] for _, text in rows[:start])}
    if "SeqId" not in described or not indent:
        raise InputError(f"{path} is an ADAT file with no table of SeqIds. Check that the file is whole.")
    split = [(line, text.split("\t", indent + 1)) for line, text in rows[start:]]
    if short := [line for line, cells in split[1:] if len(cells) <= indent + 1]:
        raise InputError(f"{path}, row {short[0]} has no values. Check that the file is whole.")
    fields = [name.strip() for name in split[0][1][:indent]]
    if id_column is None:
        matches = {
            name: matcher.count(cells[c].strip() for _, cells in split[1:]) for c, name in enumerate(fields)
        }
        # Subarrays are numbered as samples may be.
        id_column = "SampleId" if matches.get("SampleId") else max(matches, key=lambda name: matches[name])
    elif id_column not in fields:
        raise InputError(
            f"tables.id_column: {path} has no column {id_column!r}. {suggest(id_column, fields)}"
        )
    column, aptamers = fields.index(id_column), described["SeqId"]
    header = (split[0][0], "\t".join([id_column, *aptamers]))
    samples = [(line, f"{cells[column]}\t{cells[-1]}") for line, cells in split[1:]]
    return [header, *samples], controls_among(aptamers, described.get("Type", []))
