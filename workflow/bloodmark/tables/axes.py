"""Which way a table lies, and which of its columns names the rows."""

from bloodmark.errors import InputError
from bloodmark.io.spellings import SAMPLE_HEADERS
from bloodmark.tables.blocks import Block, names_in
from bloodmark.tables.formats import Tool
from bloodmark.tables.matching import Matcher
from bloodmark.tables.names import MAX_CLASSES, best_names, is_id_heading, is_numeric, is_row_numbers
from bloodmark.tables.source import Source

ID_COLUMNS_TRIED = 10
MIN_NUMERIC_IDS = 8  # fewer measurements could all be sample ids by chance
# What R, pandas and people write above row numbers.
COUNTER_HEADINGS = ("", "unnamed: 0", "x", "...1", "v1", "index", "#", "no", "no.", "nr", "n", "row")


def sample_column(source: Source, block: Block, matcher: Matcher) -> int:
    """The column that holds the sample ids. Row numbers and counts can look like numeric ids."""
    header = source.header
    headed = [column for column, name in enumerate(header) if name.casefold() in SAMPLE_HEADERS]
    tried = dict.fromkeys([*headed, *range(min(ID_COLUMNS_TRIED, len(header))), len(header) - 1])
    names, matches = {}, {}
    for column in tried:
        cells = names[column] = [name for name in names_in(block, column) if name]
        count = matcher.count(cells)
        claimed = column == 0 or is_id_heading(header[column])
        covers = count >= max(MIN_NUMERIC_IDS, 0.9 * min(len(cells), len(matcher.sample_ids)))
        if count and (
            claimed
            or matcher.count(name for name in cells if not name.isdigit())
            or (len(set(cells)) == len(cells) and (covers or (column == 1 and 2 * count > len(cells))))
        ):
            matches[column] = count
            if column in headed or (column == 0 and not all(map(str.isdigit, cells))):
                return column
    if not matches:
        return next(iter(tried))

    def doubt(column: int) -> tuple[bool, bool, int]:
        counter = column == 0 and header[0].casefold() in COUNTER_HEADINGS and 1 in matches
        return not is_id_heading(header[column]), counter, -matches[column]

    best, *others = sorted((c for c in matches if 2 * matches[c] >= max(matches.values())), key=doubt)
    for other in others:
        if doubt(other) == doubt(best) and names[other] != names[best] and names[best][0].isdigit():
            raise InputError(
                f"{source.path}: columns {header[best]!r} and {header[other]!r} both hold the sheet's ids, in "
                "different orders. Name the right one in `tables.id_column`."
            )
    return best


def annotation_columns(tool: Tool, block: Block, matcher: Matcher) -> dict[int, list[str]]:
    """The columns at either end that hold none of the sheet's samples, with their cells."""
    width = len(tool.samples)
    ends = sorted({*range(width)[:ID_COLUMNS_TRIED], *range(width)[-ID_COLUMNS_TRIED:]})
    return {column: names_in(block, column) for column in ends if not matcher.find(tool.samples[column])}


def class_columns(tool: Tool, block: Block, matcher: Matcher) -> list[int]:
    """The annotations that sort the features into a few classes, as NanoString's code class does."""
    columns = annotation_columns(tool, block, matcher)
    return [column for column, cells in columns.items() if len(set(cells)) <= MAX_CLASSES]


def feature_column(tool: Tool, block: Block, matcher: Matcher) -> int:
    if tool.id_column is not None:
        return tool.id_column
    columns = {c: names for c, names in annotation_columns(tool, block, matcher).items() if any(names)}
    if not columns:
        return 0
    if 0 not in columns and matcher.find(tool.samples[0]):
        # Samples come first, so numbers that follow them are samples too.
        worded = {column: names for column, names in columns.items() if not is_numeric(names)}
        columns = worded or dict([columns.popitem()])
    first, *later = columns
    numbered = is_row_numbers(columns[first])
    if numbered and is_id_heading(tool.samples[first]):
        return first
    # A later column of numbers may be a sample that the sheet does not list.
    after_counter = numbered and tool.samples[first].casefold() in COUNTER_HEADINGS
    usable = [first] + [
        column
        for column in later
        if not is_numeric(columns[column])
        or is_id_heading(tool.samples[column])
        or (after_counter and column == first + 1)
    ]
    if after_counter and len(usable) > 1:
        usable.remove(first)
    return usable[best_names([columns[column] for column in usable])]


def samples_are_rows(source: Source, tool: Tool, first: Block, id_column: int, matcher: Matcher) -> bool:
    across = [name for name in tool.samples[1:] if name]
    in_header = matcher.count(across)
    if in_header and (tool.name or not matcher.count(names_in(first, id_column))):
        return False
    if not in_header:
        return True
    blocks = list(source.blocks)
    source.blocks = iter(blocks)
    down = [name for block in blocks for name in names_in(block, id_column)]
    in_column = matcher.count(down)
    if in_column != in_header:
        return in_column > in_header
    if (in_column == len(down)) != (in_header == len(across)):
        return in_column == len(down)
    raise InputError(
        f"{source.path}: the sheet's ids match {in_header} of the rows and as many columns. "
        "Set `tables.orientation` to samples_in_rows or samples_in_columns."
    )
