"""The one form that reads and every kind of table take before any model sees them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

ROW_ARRAYS = ("samples", "detection", "totals", "sequences")
SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Dataset:
    """Measurements as they were read. Nothing in here was learnt across samples."""

    kind: str  # reads, counts, microarray, analytes or genotypes
    values: (
        Any  # rows x features: a SciPy CSR array for reads, else dense with NaN (genotypes: "") if missing
    )
    features: np.ndarray  # names; bytes for reads, which can have millions
    samples: np.ndarray  # each row's sample id, repeated where rows are fragments of a sample
    detection: np.ndarray | None = None  # detection p-values, shaped like `values`
    totals: np.ndarray | None = None  # each row's depth, counting features that `values` leaves out
    sequences: np.ndarray | None = None  # the path of each row's collapsed table
    notes: dict[str, Any] = field(default_factory=dict)  # what the reader met, as JSON data
    # Row by row, as text with "" if missing: sample, subject, group, label, batch, split, then covariates.
    # Attached by an analysis, so that correcting a label never rebuilds the matrix.
    sheet: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def column(self, name: str) -> np.ndarray:
        """A column of the sheet, in any letter case; all "" where there is none."""
        if self.sheet is not None:
            for header in self.sheet:
                if header.casefold() == name.casefold():
                    return np.array(self.sheet[header].tolist(), dtype=str)
        return np.full(len(self), "")

    def take(self, rows: Sequence[int] | np.ndarray) -> Dataset:
        """The rows at these positions."""
        rows = np.asarray(rows)
        arrays = {name: array[rows] for name, array in self._row_arrays().items()}
        sheet = None if self.sheet is None else self.sheet.iloc[rows].reset_index(drop=True)
        return replace(self, values=self.values[rows], sheet=sheet, **arrays)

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
