"""The one reading of a number: decimal commas, thousands, and laboratories' limits such as `<0.5`."""

import re
from collections.abc import Callable

# What a cell is, if not a plain number: below a limit, above one, or words.
BELOW, ABOVE, WORDS = -1, 1, 2
PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
THOUSANDS = (
    rf"[+-]?[1-9][0-9]{{0,2}}(?:[,'\N{{RIGHT SINGLE QUOTATION MARK}}{SPACES}][0-9]{{3}})+(?:\.[0-9]*)?"
)
LAB_VALUE = re.compile(rf"(?:([<>≤≥])=?\s*)?({PLAIN}|{THOUSANDS})\s*%?")
LIMIT_WORDS = re.compile(r"(<|below)\s*(l?lo[dq]|[dq]l)|bl[dq]|b[dq]l|blo[dq]|not detected|undetectable")
MAX_LENGTH = 100
# A number that can be read only with the decimal mark M, where O is the other mark.
ONLY_DECIMAL = (
    r"(\dM\d{1,2}|\dM\d{4,}|\d{4}M\d+|(^|[^\dO])0?M\d+|O\d{3}M\d+|M\d+[eE][+-]?\d+)\D*$|\dO\d{3}O\d"
)
SWAP_MARKS = str.maketrans(".,", ",.")
AMBIGUOUS = (
    "is ambiguous: its mark may separate thousands or decimals, and no other cell shows which. "
    "Set `tables.decimal` to '.' or ','."
)


def read_number(cell: str, mark: str = ".") -> tuple[float, int] | None:
    """The value and BELOW, ABOVE or 0; None if the cell is no number with this decimal mark.

    A lower limit counts as half of it, or as 0 where it is not stated, and an upper limit as itself.
    """
    if len(cell) > MAX_LENGTH:
        return None
    if LIMIT_WORDS.fullmatch(cell.casefold()):
        return 0, BELOW
    text = cell.translate(SWAP_MARKS) if mark == "," else cell
    found = LAB_VALUE.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not found:
        return None
    value = float(re.sub(r"[^0-9.eE+-]", "", found[2]))
    if found[1] in ("<", "≤"):
        return min(value, value / 2), BELOW
    return value, ABOVE if found[1] else 0


def decimal_mark(count_cells: Callable[[str], int]) -> str | None:
    """The mark that most numbers need, given a count of the cells that match a pattern. None if none tells."""
    votes = {
        mark: count_cells(ONLY_DECIMAL.replace("M", re.escape(mark)).replace("O", re.escape(other)))
        for mark, other in (".,", ",.")
    }
    return max(votes, key=lambda mark: votes[mark]) if any(votes.values()) else None
