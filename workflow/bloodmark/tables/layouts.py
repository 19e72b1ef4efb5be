"""The cells of a table that belong to the sheet's samples and to features."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from bloodmark.errors import InputError, listed, suggest
from bloodmark.io.spellings import SAMPLE_HEADERS, SUBJECT_HEADERS
from bloodmark.io.text import count_lines
from bloodmark.settings.tables import TableSettings
from bloodmark.tables.axes import class_columns, feature_column, sample_column, samples_are_rows
from bloodmark.tables.blocks import Block, TextBlock, names_in
from bloodmark.tables.formats import TOTALS, Tool, recognise
from bloodmark.tables.limits import MAX_CELLS, MAX_ROWS, check_size
from bloodmark.tables.long_table import widened
from bloodmark.tables.matching import Matcher
from bloodmark.tables.names import controls_among
from bloodmark.tables.quantities import Quantity
from bloodmark.tables.sample_columns import find_sample_columns
from bloodmark.tables.source import Source, open_source

# As features these would give the answer away: so would a row number, in a table sorted by class.
NOT_FEATURES = frozenset(
    [
        *("label", "class", "group", "diagnosis", "disease", "condition", "status", "outcome", "target"),
        *("batch", "split", "id", "index", "unnamed: 0", "...1", "#"),
        *SAMPLE_HEADERS,
        *SUBJECT_HEADERS,
    ]
)
LINES_COUNTED_AT = 10_000_000  # cells; smaller tables are not worth a second pass


@dataclass
class Part:
    """The wanted cells of one block."""

    block: Block
    rows: np.ndarray
    row_names: list[str]


@dataclass
class Layout:
    """The columns are known at once; the rows, and all else, once `parts` has been run through."""

    source: Source
    matcher: Matcher
    tool: Tool
    samples_in_rows: bool
    id_column: int
    unwanted: frozenset[str]
    kept: frozenset[str]  # features by the user's word
    drops_totals: bool
    class_columns: list[int]  # may mark a feature's row as a control
    columns: np.ndarray = field(init=False)
    column_names: list[str] = field(init=False)
    row_names: list[str] = field(default_factory=list)
    row_lines: list[int] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # names, where samples stand, that are not in the sheet
    left_out: list[str] = field(default_factory=list)  # names, where features stand, that are not features

    def __post_init__(self) -> None:
        names = self.source.header if self.samples_in_rows else self.tool.samples
        wanted = self._is_feature if self.samples_in_rows else self._is_sample
        columns = [c for c, name in enumerate(names) if c != self.id_column and name and wanted(name)]
        self.columns, self.column_names = np.array(columns, int), [names[column] for column in columns]
        if self.samples_in_rows and not columns:
            raise InputError(f"{self.path} has no named column of measurements beside the sample ids.")

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def features(self) -> list[str]:
        return self.column_names if self.samples_in_rows else self.row_names

    @property
    def sample_names(self) -> list[str]:
        return self.row_names if self.samples_in_rows else self.column_names

    @property
    def sample_places(self) -> np.ndarray:
        return np.array(self.row_lines) if self.samples_in_rows else self.columns

    def parts(self) -> Iterator[Part]:
        wanted = self._is_sample if self.samples_in_rows else self._is_feature
        counted = False
        for block in self.source.blocks:
            check_size(self.path, len(self.row_names) + len(self.others) + len(block.lines), 1)
            names = names_in(block, self.id_column)
            if not self.samples_in_rows:
                self._refuse_nameless(block, names)
            for column in self.class_columns:
                self.source.controls |= controls_among(names, names_in(block, column))
            rows = [row for row, name in enumerate(names) if name and wanted(name)]
            self.row_names += [names[row] for row in rows]
            self.row_lines += block.lines[rows].tolist() if self.samples_in_rows else []
            if not counted and len(self.row_names) * len(self.columns) > LINES_COUNTED_AT:
                counted = True
                self._foresee_size(block)
            check_size(self.path, len(self.row_names), len(self.columns))
            if rows:
                yield Part(block, np.array(rows), [names[row] for row in rows])

    def positions(self) -> dict[str, int]:
        return self.matcher.positions(self.sample_names, self.path)

    def messages(self) -> list[str]:
        name = self.path.name
        positions = self.positions()
        used = set(positions.values())
        others = self.others + [text for i, text in enumerate(self.sample_names) if i not in used]
        loose = [f"{self.sample_names[i]} as {s}" for s, i in positions.items() if self.sample_names[i] != s]
        tool = f", in the layout of {self.tool.name}" if self.tool.name and not self.samples_in_rows else ""
        axis = "rows" if self.samples_in_rows else "columns"
        found = [f"{name}: {len(positions):,} samples in {axis} and {len(self.features):,} features{tool}."]
        found += self.source.messages
        if self.id_column and not tool:
            heading = self.source.header[self.id_column]
            found.append(f"{name}: rows are named by column {heading!r}. `tables.id_column` chooses another.")
        for names, text in (
            (others, f"{axis} not in the sheet, and so not used"),
            (loose, "ids matched by a looser spelling"),
            (
                self.left_out,
                "left out as ids, classes, totals, controls or by `tables.ignore`",
            ),
        ):
            found += [f"{name}: {len(names):,} {text}: {listed(names, 50)}."] if names else []
        if self.left_out:
            found[-1] += " `tables.keep` restores one."
        return found

    def _is_sample(self, name: str) -> bool:
        found = self.matcher.find(name) is not None
        self.others += [] if found else [name]
        return found

    def _is_feature(self, name: str) -> bool:
        lower = name.casefold()
        unwanted = lower not in self.kept and (
            lower in self.unwanted
            or name in self.source.controls
            or (self.drops_totals and TOTALS.fullmatch(lower))
        )
        self.left_out += [name] if unwanted else []
        return not unwanted

    def _refuse_nameless(self, block: Block, names: list[str]) -> None:
        for row in (row for row, name in enumerate(names) if not name):
            # A row of units has no name either.
            if re.search(r"\d", "".join(block.text(np.array([row]), self.columns).to_pylist())):
                raise InputError(
                    f"{self.path}, row {block.lines[row]} has values but no name in column {self.id_column + 1}. "
                    "Name or remove the row, or choose another column with `tables.id_column`."
                )

    def _foresee_size(self, block: Block) -> None:
        """Counting lines is far quicker than reading up to the limit."""
        width = len(self.columns)
        most = len(self.matcher.sample_ids) if self.samples_in_rows else MAX_ROWS
        if isinstance(block, TextBlock) and most * width > MAX_CELLS:  # Parquet states its size
            check_size(self.path, min(count_lines(self.path, MAX_CELLS // width + 2) - 1, most), width)


def lay_out(
    path: Path,
    sample_ids: Sequence[str],
    settings: TableSettings,
    quantity: Quantity | None = None,
    drops_totals: bool = False,
) -> Layout:
    """`quantity` is None for a table of text."""
    matcher = Matcher(sample_ids)
    source = open_source(path, matcher, settings)
    first = next(source.blocks, None)
    if first is None or len(first.lines) == 0 or len(source.header) < 2:
        raise InputError(f"{path} holds no table. It needs a header, and rows of a name and values below it.")
    source.blocks = chain([first], source.blocks)
    if source.titles and not matcher.count(source.header):
        source.header = [source.titles.get(name, name) for name in source.header]
    tool = recognise(source.header)
    chosen = None
    if settings.id_column is not None:
        if settings.id_column not in source.header:
            hint = suggest(settings.id_column, source.header)
            raise InputError(f"tables.id_column: {path} has no column {settings.id_column!r}. {hint}")
        chosen = source.header.index(settings.id_column)
    id_column = sample_column(source, first, matcher) if chosen is None else chosen
    if quantity and not matcher.count(tool.samples[1:]) and not matcher.count(names_in(first, id_column)):
        tool = find_sample_columns(source, first, matcher, quantity) or tool
    in_rows = settings.orientation == "samples_in_rows"
    if settings.orientation is None:
        in_rows = samples_are_rows(source, tool, first, id_column, matcher)
    classes: list[int] = []
    if not in_rows:
        id_column = feature_column(tool, first, matcher) if chosen is None else chosen
        classes = [] if tool.name else class_columns(tool, first, matcher)
    elif quantity and (wide := widened(source, first, id_column, matcher, quantity)):
        source, id_column = wide, 0
    unwanted = NOT_FEATURES | {name.casefold() for name in settings.ignore}
    kept = frozenset(name.casefold() for name in settings.keep)
    return Layout(source, matcher, tool, in_rows, id_column, unwanted, kept, drops_totals, classes)


def no_samples_found(layout: Layout) -> InputError:
    header = [name for name in layout.tool.samples[1:] if name]
    down = layout.others if layout.samples_in_rows else layout.row_names
    return InputError(
        f"{layout.path} has none of the sheet's samples ({listed(layout.matcher.sample_ids, 5)}). Its columns "
        f"are {listed(header, 5)}, and its rows are {listed(down, 5)}. Use the same ids in both files."
    )
