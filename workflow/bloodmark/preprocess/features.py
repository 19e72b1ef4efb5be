"""Choosing a dataset's features in training, and finding them again by name in new data."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Self

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed, suggest
from bloodmark.matrices import gather, locate, locate_loosely, row_chunks
from bloodmark.preprocess.preprocessor import Source, Step
from bloodmark.storable import stored

MAX_SUGGESTED = 100_000  # searching more names than this for a near miss takes too long


def mostly_measured(data: Dataset, max_missing: float) -> np.ndarray:
    missing = sum(np.isnan(data.values[rows]).sum(axis=0) for rows in row_chunks(data))
    return np.asarray((missing < len(data)) & (missing <= max_missing * len(data)))


def locate_panel(panel: Sequence[str], features: np.ndarray) -> np.ndarray:
    positions = locate(np.array(panel), features)
    unknown = [name for name, position in zip(panel, positions, strict=True) if position < 0]
    if unknown:
        hint = suggest(unknown[0], features[:MAX_SUGGESTED].astype(str).tolist())
        raise InputError(f"The model's `features` lists {listed(unknown)}, which the data lack. {hint}")
    return positions


@stored("features", "names_ positions_ open_ended min_share numbered numbered_in")
class Features(Source):
    """The columns whose positions `choose` gives for the training data.

    With `open_ended` features, such as k-mers, one that is absent was counted zero times. Otherwise new data
    must hold `min_share` of them.
    """

    def __init__(
        self,
        choose: Callable[[Dataset], np.ndarray],
        open_ended: bool = False,
        min_share: float = 0.5,
        numbered: Sequence[str] = (),
        numbered_in: str | None = None,
    ) -> None:
        self.choose = choose
        self.open_ended = open_ended
        self.min_share = min_share
        self.numbered = numbered  # features that shared a name in training
        self.numbered_in = numbered_in  # the digest of their file; None in older models

    def fit_transform(self, data: Dataset) -> np.ndarray:
        self.positions_ = self.choose(data)
        if len(self.positions_) == 0:
            raise InputError(
                f"None of the {len(data.features)} features is measured in enough training samples. Check the "
                "data, or relax preprocess.min_samples, max_missing or detection_share."
            )
        self.names_ = data.features[self.positions_]
        self.numbered, self.numbered_in = data.notes.get("numbered", []), data.notes.get("numbered_in", "")
        return gather(data, self.positions_, np.nan)

    def transform(self, data: Dataset) -> np.ndarray:
        return gather(data, self._locate(data), 0 if self._absent_is_zero(data) else np.nan)

    def names(self) -> np.ndarray:
        return self.names_.astype(str)

    def only(self, columns: np.ndarray) -> Self:
        fewer = copy(self)
        fewer.names_, fewer.positions_, fewer.min_share = self.names_[columns], self.positions_[columns], 1
        return fewer

    def of_a_table(self) -> Self:
        """For named molecules: a table that lacks one has not counted it as zero, as reads would have."""
        closed = copy(self)
        closed.open_ended = False
        return closed

    def cautions(self, data: Dataset) -> list[str]:
        absent = self.names_[self._locate(data) < 0]
        if not len(absent) or self._absent_is_zero(data):
            return []
        return [
            f"The table lacks {len(absent)} of the model's {len(self.names_)} features, which were "
            f"given typical training values: {listed(absent)}."
        ]

    def _absent_is_zero(self, data: Dataset) -> bool:
        return self.open_ended or bool(data.notes.get("absent_is_zero"))

    def _ambiguous(self, data: Dataset) -> list[str]:
        """The names that only a position within one file told apart, unless this is that file."""
        if self.numbered_in in (None, data.notes.get("numbered_in", "")):
            return []
        return [*self.numbered, *data.notes.get("numbered", [])]

    def _locate(self, data: Dataset) -> np.ndarray:
        known = self.positions_
        ambiguous = self._ambiguous(data)
        if (
            not ambiguous
            and known.max() < len(data.features)
            and np.array_equal(data.features[known], self.names_)
        ):
            return known
        positions = locate(self.names_, data.features)
        if self.open_ended:
            return positions
        if (positions < 0).any():
            positions = np.where(positions < 0, locate_loosely(self.names_, data.features), positions)
        if ambiguous:
            positions[np.isin(self.names_, ambiguous) | np.isin(data.features[positions], ambiguous)] = -1
        found = np.count_nonzero(positions >= 0)
        if not found or (found < self.min_share * len(positions) and not self._absent_is_zero(data)):
            raise InputError(
                f"The table has only {found} of the {len(positions)} features that the model was trained on. "
                f"It lacks {listed(self.names_[positions < 0], 5)}, and has "
                f"{listed(data.features, 5)}. Give a table from the same assay, with the same feature names, "
                "each used once. Row numbers serve as names only in a table of the same length."
            )
        return positions


@stored("panel", "columns_")
class Panel(Step):
    """Keeps the named columns of a source, after steps that need the others too."""

    def __init__(self, panel: Sequence[str], source: Source) -> None:
        self.panel = panel
        self.source = source

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.columns_ = locate_panel(self.panel, self.source.names())
        return self.transform(matrix, data)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return matrix.take(self.columns_, axis=1)

    def outputs(self, names: np.ndarray) -> np.ndarray:
        return names[self.columns_]
