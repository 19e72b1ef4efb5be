"""The one form that reads and every kind of table take before any model sees them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bloodmark.errors import InputError, suggest
from bloodmark.io.column import Column, find_column

if TYPE_CHECKING:
    import pandas as pd

ROW_ARRAYS = ("samples", "detection", "totals", "sequences")
SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Dataset:
    """Measurements as they were read. Nothing in here was learnt across samples."""

    kind: str  # the name of a module in `kinds`
    values: Any  # rows x features: a SciPy CSR array for reads, else dense with NaN or "" where missing
    features: np.ndarray  # names; bytes for reads, which can have millions
    samples: np.ndarray  # each row's sample id, repeated where rows are fragments of a sample
    detection: np.ndarray | None = None  # detection p-values, shaped like `values`
    totals: np.ndarray | None = None  # each row's depth, counting features that `values` leaves out
    sequences: np.ndarray | None = None  # the path of each row's collapsed table
    notes: dict[str, Any] = field(default_factory=dict)  # what the reader met, as JSON data
    # An analysis attaches these two, so that correcting a label never rebuilds the matrix.
    sheet: pd.DataFrame | None = (
        None  # its design, as text: sample, subject, group, label, batch, split, stratum
    )
    sheet_columns: tuple[Column, ...] = ()  # the user's own columns, apart from the design

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def design(self) -> pd.DataFrame:
        assert self.sheet is not None, "no analysis has attached its design"
        return self.sheet

    def column(self, name: str) -> np.ndarray:
        """A column of the design."""
        return np.array(self.design[name].tolist(), dtype=str)

    def assign(self, **columns: object) -> Dataset:
        """With these columns of the design replaced."""
        return replace(self, sheet=self.design.assign(**columns))

    def sheet_column(self, name: str) -> Column:
        """One of the user's columns, by its header or its role, in any letter case."""
        if column := find_column(self.sheet_columns, name):
            return column
        headers = [column.header for column in self.sheet_columns]
        raise InputError(f"The sheet has no column {name!r}. {suggest(name, headers)}")

    def take(self, rows: Sequence[int] | np.ndarray) -> Dataset:
        """The rows at these positions."""
        rows = np.asarray(rows)
        arrays = {name: array[rows] for name, array in self._row_arrays().items()}
        sheet = None if self.sheet is None else self.sheet.iloc[rows].reset_index(drop=True)
        columns = tuple(column.take(rows) for column in self.sheet_columns)
        return replace(self, values=self.values[rows], sheet=sheet, sheet_columns=columns, **arrays)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        arrays = {"features": self.features, **self._row_arrays()}
        if isinstance(self.values, np.ndarray):
            arrays["values"] = self.values
        else:
            arrays |= {part: getattr(self.values, part) for part in SPARSE_PARTS}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        (folder / "dataset.json").write_text(json.dumps({"kind": self.kind, "notes": self.notes}))

    @classmethod
    def load(cls, folder: Path) -> Dataset:
        """Map the arrays into memory, so that parallel jobs share one copy."""
        arrays: dict[str, Any] = {p.stem: np.asarray(np.load(p, mmap_mode="r")) for p in folder.glob("*.npy")}
        if "values" not in arrays:
            from scipy.sparse import csr_array

            shape = (len(arrays["samples"]), len(arrays["features"]))
            arrays["values"] = csr_array(tuple(arrays.pop(part) for part in SPARSE_PARTS), shape=shape)
        return cls(**json.loads((folder / "dataset.json").read_text()), **arrays)

    def _row_arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ROW_ARRAYS if getattr(self, name) is not None}
