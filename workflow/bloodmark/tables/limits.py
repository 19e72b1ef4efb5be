"""The largest table that is read. Its values then take 2 GB."""

from bloodmark.errors import InputError

MOST_ROWS = MOST_COLUMNS = 2_000_000
MOST_CELLS = 500_000_000
LONGEST_NAME = 500


def check_size(place: object, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "values"),
    ):
        if count > most:
            raise InputError(
                f"{place}: over {most:,} {what}, which is the limit. Give fewer features or samples."
            )
