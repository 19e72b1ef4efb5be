"""The sample sheet: its samples, and its columns with their types."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bloodmark.errors import InputError, listed, suggest
from bloodmark.io.column import LANES, Column, depends_on_mark, mark_among
from bloodmark.io.spellings import MISSING, SUBJECT_HEADERS, one_spelling, without_missing
from bloodmark.io.text import cells_of, read_records
from bloodmark.paths import file_name
from bloodmark.settings.columns import Columns
from bloodmark.study.summary_rows import find_summary_row

MAX_ROWS, MAX_CELLS = 100_000, 10_000_000
MAX_FILE_NAME = 200
HEADER_ROWS = 50  # the header is among the first so many
# The later names are those of NCBI's Run Selector and of ENA's file reports.
HEADERS = {
    "sample": (
        *("sample", "sample_id", "sample id", "sampleid"),
        *("biosample", "sample_accession", "run", "run_accession", "sample_name", "sample name"),
    ),
    "reads": ("reads", "fastq_1"),  # as nf-core heads the first mates
    "run": ("run", "run_accession"),
    "subject": SUBJECT_HEADERS,
}
IDS = ("sample", "subject")  # text whatever they hold: `NA` may be someone's initials
RUN = re.compile(r"[SED]RR\d+")

Row = tuple[int, dict[str, str]]


@dataclass(frozen=True)
class Sample:
    id: str
    reads: tuple[Path, ...]
    runs: tuple[str, ...]
    fields: dict[str, str]  # by column name, "" if missing; values that differ by lane are joined
    line: int


@dataclass(frozen=True)
class Sheet:
    """A reserved column is named by its role, such as `batch`, and any other by its header."""

    path: Path
    samples: list[Sample]
    headers: dict[str, str]  # by column name
    decimal: str | None = None  # the mark to assume where a column's own numbers do not show it

    @cached_property
    def names(self) -> dict[str, str]:
        """Each column's name, by its case-folded name or header."""
        by_header = {header.casefold(): name for name, header in self.headers.items()}
        return by_header | {name.casefold(): name for name in self.headers}

    @cached_property
    def ids(self) -> np.ndarray:
        return np.array([sample.id for sample in self.samples])

    @cached_property
    def usual_mark(self) -> str | None:
        """The decimal mark that the sheet's numbers show. An id such as `1.2` is no number."""
        return mark_among(
            {cell for sample in self.samples for name, cell in sample.fields.items() if name not in IDS}
        )

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self.names

    def name_of(self, given: str) -> str:
        if given not in self:
            raise InputError(f"{self.path} has no column {given!r}. {suggest(given, self.headers.values())}")
        return self.names[given.casefold()]

    def column(self, given: str) -> Column:
        name = self.name_of(given)
        cells = [sample.fields[name] for sample in self.samples]
        doubtful = not self.decimal and not mark_among(set(cells)) and any(map(depends_on_mark, set(cells)))
        return Column.typed(name, self.headers[name], cells, self.usual_mark if doubtful else self.decimal)


def read_sheet(path: Path, columns: Columns, decimal: str | None = None) -> Sheet:
    return parse_sheet(read_sheet_rows(path), path, columns, decimal)


def read_sheet_rows(path: Path) -> list[tuple[int, list[str]]]:
    grid, widest = [], 0
    for line, text in read_records(path):
        grid.append((line, cells_of(text.rstrip())))
        widest = max(widest, len(grid[-1][1]))
        if len(grid) > MAX_ROWS or len(grid) * widest > MAX_CELLS:
            raise InputError(
                f"{path} is over the limit for a sheet, {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
                "List only the samples and their labels in it, and give measurements with --table."
            )
    return grid


def parse_sheet(
    grid: list[tuple[int, list[str]]], path: Path, columns: Columns, decimal: str | None = None
) -> Sheet:
    start = find_header(grid, path, columns)
    header = grid[start][1]
    places = place_columns(header, path, columns)
    rows = [
        (line, named_cells(cells, header, places, f"{path}, row {line}")) for line, cells in grid[start + 1 :]
    ]
    if not rows:
        raise InputError(f"{path} lists no samples.")
    for name in places.keys() - {"sample"}:
        cells = [row[name] for _, row in rows]
        cells = cells if name in IDS else without_missing(cells)
        for (_, row), cell in zip(rows, cells if name == "reads" else one_spelling(cells), strict=True):
            row[name] = cell
    if (summary := find_summary_row([row for _, row in rows])) is not None:
        line, row = rows[summary]
        raise InputError(
            f"{path}, row {line}: {row['sample']!r} seems to sum up the samples, and would be counted as one. "
            "Remove it and any other summary rows. If it is a sample, make it the first row."
        )
    lanes: dict[str, list[Row]] = {}
    for line, row in rows:
        lanes.setdefault(row["sample"], []).append((line, row))

    samples = [make_sample(rows, path) for rows in lanes.values()]
    check_subjects(samples, path)
    return Sheet(path, samples, {name: header[place] for name, place in places.items()}, decimal)


def check_subjects(samples: list[Sample], path: Path) -> None:
    """A sample without a subject is its own. But merged cells leave only a subject's first row filled in."""
    named = [subject for sample in samples if (subject := sample.fields.get("subject"))]
    if samples[0].fields.get("subject") and len(set(named)) == len(named) < len(samples):
        blank = next(sample for sample in samples if not sample.fields["subject"])
        raise InputError(
            f"{path}, row {blank.line}: sample {blank.id!r} has no subject, and may belong to the one above, as "
            "with merged cells. Give every row its subject."
        )


def find_header(grid: list[tuple[int, list[str]]], path: Path, columns: Columns) -> int:
    wanted = {columns.sample.casefold()} if columns.sample else set(HEADERS["sample"])
    naming = [
        i for i, (_, cells) in enumerate(grid[:HEADER_ROWS]) if wanted & {cell.casefold() for cell in cells}
    ]
    for index in naming:
        # A detail above the header, such as "Run, 12", is only a name and a value.
        if len(grid[index][1]) > 2 or all(len(grid[other][1]) <= len(grid[index][1]) for other in naming):
            return index
    widest = max((cells for _, cells in grid[:HEADER_ROWS]), key=len, default=[])
    raise InputError(
        f"{path} has no column {columns.sample or 'sample'!r}; its columns seem to be {listed(widest) or 'none'}. "
        "Rename the column of sample ids, or name it in `columns.sample`."
    )


def place_columns(header: list[str], path: Path, columns: Columns) -> dict[str, int]:
    """The position of each reserved column, by its role, and of each covariate, by its header."""
    lower = [name.casefold() for name in header]
    if twice := [name for name, uses in Counter(lower).items() if name and uses > 1]:
        raise InputError(f"{path} has two columns called {twice[0]!r}. Rename or remove one.")
    places = {}
    for role, chosen in columns:
        if chosen and chosen.casefold() not in lower:
            raise InputError(f"columns.{role}: {path} has no column {chosen!r}. {suggest(chosen, header)}")
        names = (chosen.casefold(),) if chosen else HEADERS.get(role, (role,))
        if name := next((name for name in names if name in lower), None):
            places[role] = lower.index(name)
    taken = set(places.values())
    for place, name in enumerate(header):
        if name and place not in taken:
            places[f"sheet_{name}" if name.casefold() in places else name] = place
    return places


def named_cells(cells: list[str], header: list[str], places: dict[str, int], where: str) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise InputError(
            f"{where} has more cells than the header. Put quotes around values that hold the separator, and "
            "give every column a heading, row names too."
        )
    row = {key: cells[place] if place < len(cells) else "" for key, place in places.items()}
    if not row["sample"]:
        raise InputError(f"{where} has no sample id. Give it one, or remove the row.")
    if len(file_name(row["sample"])) > MAX_FILE_NAME:
        raise InputError(f"{where}: the sample id is too long to name a file. Shorten it.")
    if "split" in row:
        row["split"] = row["split"].casefold()
        if row["split"] not in {"train", "test"} | MISSING:
            raise InputError(f"{where}: split is {row['split']!r}, but must be 'train' or 'test'.")
    return row


def make_sample(rows: list[Row], path: Path) -> Sample:
    first_line, first = rows[0]
    values: dict[str, dict[str, None]] = {key: {} for key in first}
    for line, row in rows:
        for key, value in row.items():
            if value:
                values[key][value] = None
            if key in ("label", "subject", "split", "kit") and len(values[key]) > 1:
                one, other = values[key]
                raise InputError(
                    f"{path}, row {line}: sample {first['sample']!r} has the {key} {one!r} and also {other!r}. "
                    f"Rows of one sample must share a {key}."
                )
    fields = {key: LANES.join(distinct) for key, distinct in values.items()}
    reads = tuple(path.parent / Path(row["reads"]).expanduser() for _, row in rows if row.get("reads"))
    runs = tuple(row["run"].upper() for _, row in rows if row.get("run") and not row.get("reads"))
    return Sample(first["sample"], reads, runs, fields, first_line)


def check_sources(sheet: Sheet) -> None:
    """Every sample has reads, and no file or run is counted twice."""
    owners: dict[object, str] = {}
    for sample in sheet.samples:
        where = f"{sheet.path}, row {sample.line}: sample {sample.id!r}"
        if not sample.reads and not sample.runs:
            raise InputError(
                f"{where} has neither a `reads` file nor a `run` accession. "
                "For a table of measurements, give --table and --kind."
            )
        if wrong := [run for run in sample.runs if not RUN.fullmatch(run)]:
            raise InputError(f"{where}: {wrong[0]!r} is not a run accession such as SRR1234567.")
        sources: list[tuple[object, object]] = [(run, run) for run in sample.runs]
        for file in sample.reads:
            if not file.is_file():
                raise InputError(f"{where}: there is no file {file}. Paths are relative to the sheet.")
            status = file.stat()
            if status.st_size == 0:
                raise InputError(f"{where}: {file} is empty.")
            sources.append(((status.st_dev, status.st_ino), file))
        for identity, source in sources:
            if identity in owners:
                raise InputError(
                    f"{where}: {source} is already listed, for sample {owners[identity]!r}. List it once."
                )
            owners[identity] = sample.id


def check_assays(sheet: Sheet) -> None:
    """One BioSample can hold a specimen's small RNA and its mRNA, say, which are not lanes to be added up."""
    # As headed in a Run Selector table, and in an ENA file report.
    for name in (
        sheet.name_of(name) for name in ("assay type", "assay_type", "library_strategy") if name in sheet
    ):
        for sample in sheet.samples:
            if len(sample.runs) > 1 and LANES in sample.fields[name]:
                raise InputError(
                    f"{sheet.path}, row {sample.line}: the runs of sample {sample.id!r} differ in {name} "
                    f"({listed(sample.fields[name].split(LANES))}), and would be added together. "
                    "Keep the rows of one kind, or give each kind its own sample id."
                )
