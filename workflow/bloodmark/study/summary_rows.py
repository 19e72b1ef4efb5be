"""Rows of a sheet that sum up the samples, which spreadsheets often have at the foot."""

import math
import re

from bloodmark.io.numbers import read_number

SUMMARY_NAME = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|sum|mean|average|median|count|minimum|maximum|std?\.? ?dev|standard deviation)"
    r"\W*(\(.*\)|s[de]m?)?:?",
    re.IGNORECASE,
)
FOOT_ROWS = 6
# Among fewer, or in one column alone, a real sample could equal the mean or the sum by chance.
MIN_ROWS_ABOVE, MIN_COLUMNS = 5, 2


def find_summary_row(rows: list[dict[str, str]]) -> int | None:
    """The first that is named as a summary, or that is one by its values whatever its name.

    The first row sums up nothing, which gives a sample that is mistaken for a summary a place to go.
    """
    for position, row in enumerate(rows):
        if not position or row.get("reads") or row.get("run"):
            continue
        at_foot = position >= max(len(rows) - FOOT_ROWS, MIN_ROWS_ABOVE)
        if SUMMARY_NAME.fullmatch(row["sample"]) or (at_foot and sums_up(row, rows[:position])):
            return position
    return None


def sums_up(row: dict[str, str], above: list[dict[str, str]]) -> bool:
    filled = [name for name, cell in row.items() if cell and name != "sample"]
    return len(filled) >= MIN_COLUMNS and all(
        any(is_sum_or_mean(row[name], [other[name] for other in above], mark) for mark in ".,")
        for name in filled
    )


def is_sum_or_mean(cell: str, column: list[str], mark: str) -> bool:
    if not (stated := read_number(cell, mark)):
        return False
    numbers = [found[0] for other in column if (found := read_number(other, mark))]
    if len(numbers) < MIN_ROWS_ABOVE:
        return False
    value, total, decimals = stated[0], sum(numbers), len(cell.partition(mark)[2])
    rounding = 0.5 * 10**-decimals
    # A value that a sample has too, such as a 1 among 0s and 1s, is no sign of a summary.
    return value not in numbers and any(
        math.isclose(value, summary, abs_tol=rounding) for summary in (total, total / len(numbers))
    )
