"""The largest table that is read. Its values then take 2 GB."""

from bloodmark.errors import InputError

MAX_ROWS = MAX_COLUMNS = 2_000_000
MAX_CELLS = 500_000_000
MAX_LONG_ROWS = 20_000_000  # with a row for each value, whose cells are held as text
LONGEST_NAME = 500


def check_size(place: object, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "values"),
    ):
        if count > most:
            raise InputError(
                f"{place}: over {most:,} {what}, which is the limit. Give fewer features or samples."
            )
