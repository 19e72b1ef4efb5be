"""Columns of the sheet as numbers or categories, and as extra features."""

from typing import Self

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, suggest
from bloodmark.tables.spellings import MISSING


def categories(cells: np.ndarray) -> np.ndarray:
    """One spelling for cells that differ only in letter case, and "" for missing ones."""
    spelling = {cell.casefold(): cell for cell in sorted(set(cells), reverse=True)}
    return np.array(["" if cell.casefold() in MISSING else spelling[cell.casefold()] for cell in cells], str)


def numbers(cells: np.ndarray) -> np.ndarray | None:
    """The cells as numbers with NaN for missing ones, or None if any is text."""
    try:
        values = np.array([float(cell.replace(",", ".") or "nan") for cell in categories(cells)])
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


class Covariate:
    """A standardised number with the median for missing values, or one 0/1 feature for each category."""

    def __init__(self, column: str) -> None:
        self.column = column

    def fit(self, data: Dataset) -> Self:
        cells = self._cells(data)
        values = numbers(cells)
        self.levels_ = sorted(map(str, set(categories(cells)) - {""})) if values is None else None
        if values is not None:
            known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
            self.median_, self.mean_ = float(np.median(known)), float(known.mean())
            self.scale_ = float(known.std()) if np.ptp(known) else 1.0
        return self

    def names(self) -> list[str]:
        return [self.column] if self.levels_ is None else [f"{self.column}={x}" for x in self.levels_]

    def transform(self, data: Dataset) -> np.ndarray:
        cells = self._cells(data)
        if self.levels_ is not None:
            return np.array([[cell.casefold() == x.casefold() for x in self.levels_] for cell in cells])
        values = numbers(cells)
        if values is None:
            row = next(row for row in range(len(cells)) if numbers(cells[row : row + 1]) is None)
            raise InputError(
                f"Sample {str(data.samples[row])!r} has {str(cells[row])!r} in the sheet's column "
                f"{self.column!r}, where the training samples have numbers. Give a number or leave it empty."
            )
        return ((np.nan_to_num(values, nan=self.median_) - self.mean_) / self.scale_)[:, None]

    def _cells(self, data: Dataset) -> np.ndarray:
        known = [] if data.sheet is None else list(data.sheet)
        if self.column.casefold() not in map(str.casefold, known):
            raise InputError(
                f"The model uses the covariate {self.column!r}, but the sheet has no such column. "
                f"{suggest(self.column, known)}"
            )
        return data.column(self.column)
