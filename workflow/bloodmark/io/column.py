"""A column of the sample sheet, typed once for every use."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from bloodmark.errors import InputError
from bloodmark.io.numbers import ABOVE, AMBIGUOUS, BELOW, WORDS, decimal_mark, read_number
from bloodmark.io.spellings import NOT_MEASURED

# Joins the values of a sample whose lanes differ.
LANES = ";"
# A column with this share of numbers is numeric, whatever its other cells say.
MIN_NUMBERS = 0.9
UNDECIDED = 3  # beside BELOW, ABOVE and WORDS: a number whose decimal mark is unknown


@dataclass(frozen=True)
class Column:
    name: str  # a reserved column's role, such as `batch`; any other's header
    header: str
    text: np.ndarray  # "" where missing
    numbers: np.ndarray  # NaN where missing or not a number
    marks: np.ndarray  # 0 for a plain or missing number, else BELOW, ABOVE, WORDS or UNDECIDED
    numeric: bool
    is_covariate: bool = True  # false for ids, files and the source of the labels

    @classmethod
    def typed(cls, name: str, header: str, cells: list[str], mark: str | None = None) -> Self:
        """`mark` is the decimal mark to assume where the column's own numbers do not show it."""
        distinct = set(cells)
        mark = mark_among(distinct) or mark
        meanings = {cell: meaning(cell, mark) for cell in distinct}
        numbers, marks = np.array([meanings[cell] for cell in cells]).reshape(-1, 2).T
        read = np.count_nonzero(np.isfinite(numbers) | (marks == UNDECIDED))
        numeric = read > 0 and read >= MIN_NUMBERS * (read + np.count_nonzero(marks == WORDS))
        return cls(name, header, np.array(cells, dtype=str), numbers, marks.astype(np.int8), bool(numeric))

    @property
    def ambiguous(self) -> bool:
        return self.numeric and bool((self.marks == UNDECIDED).any())

    @property
    def continuous(self) -> bool:
        """Whether it is best described as a measurement. Two numbers are a code, as for sex."""
        return self.numeric and not self.ambiguous and len(set(self.numbers[~np.isnan(self.numbers)])) > 2

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, text=self.text[rows], numbers=self.numbers[rows], marks=self.marks[rows])

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value that each cell allows. They differ only for a limit, such as `>89`."""
        least, most = self.numbers.copy(), self.numbers.copy()
        for row in np.flatnonzero(np.isin(self.marks, (BELOW, ABOVE))):
            cell, number = str(self.text[row]), self.numbers[row]
            # A limit that is not stated, as in `<LOD`, counts as 0.
            strict = re.search(r"\d", cell) and not re.search("[=≤≥]", cell)
            if self.marks[row] == ABOVE:
                least[row], most[row] = np.nextafter(number, np.inf) if strict else number, np.inf
            else:
                limit = max(2 * number, number)
                most[row] = np.nextafter(limit, -np.inf) if strict else limit
                least[row] = 0 if most[row] >= 0 else -np.inf
        return least, most

    def checked_numbers(self, samples: np.ndarray) -> np.ndarray:
        """The numbers, if every cell is one or is missing."""
        self.refuse(self.marks == WORDS, samples, "is not a number. Correct it, or leave the cell empty.")
        self.refuse(self.marks == UNDECIDED, samples, AMBIGUOUS)
        return self.numbers

    def within(self, samples: np.ndarray, low: float | None, high: float | None) -> np.ndarray:
        """Whether each cell is known to lie in this closed range. A limit that straddles an end is refused."""
        inside = ~np.isnan(self.checked_numbers(samples))
        least, most = self.bounds()
        problem = "could lie on either side of {:g}. Give a number, or leave it empty."
        if low is not None:
            self.refuse((least < low) & (low <= most), samples, problem.format(low))
            inside &= low <= least
        if high is not None:
            self.refuse((least <= high) & (high < most), samples, problem.format(high))
            inside &= most <= high
        return inside

    def refuse(self, rows: np.ndarray, samples: np.ndarray, problem: str) -> None:
        if rows.any():
            sample, cell = str(samples[rows.argmax()]), str(self.text[rows.argmax()])
            raise InputError(f"The sheet's column {self.header!r}, sample {sample!r}: {cell!r} {problem}")

    def as_json(self) -> list[Any]:
        return [np.asarray(getattr(self, field.name)).tolist() for field in fields(self)]

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        typed: list[Any] = [np.array(value) if isinstance(value, list) else value for value in values]
        return cls(*typed)


def mark_among(cells: Iterable[str]) -> str | None:
    numbers = list(filter(depends_on_mark, cells))
    return decimal_mark(lambda pattern: sum(bool(re.search(pattern, cell)) for cell in numbers))


def depends_on_mark(cell: str) -> bool:
    return ("." in cell or "," in cell) and read_number(cell, ".") != read_number(cell, ",")


def meaning(cell: str, mark: str | None) -> tuple[float, int]:
    if not cell or cell.casefold() in NOT_MEASURED:
        return math.nan, 0
    if mark is None and "," in cell and read_number(cell, ","):
        return math.nan, UNDECIDED
    number = read_number(cell, mark or ".")
    return number if number and math.isfinite(number[0]) else (math.nan, WORDS)


def find_column(columns: Sequence[Column], name: str) -> Column | None:
    by_name = {column.header.casefold(): column for column in columns}
    return (by_name | {column.name.casefold(): column for column in columns}).get(name.casefold())
