"""An account, feature by feature, of the cells that are not plain numbers."""

from collections import Counter

import numpy as np

from bloodmark.errors import InputError
from bloodmark.io.numbers import ABOVE, BELOW, WORDS
from bloodmark.tables.cells import NOT_A_NUMBER
from bloodmark.tables.layouts import Layout, Part

# With fewer, a slip in one cell cannot be told from a row or column of remarks.
MIN_SAMPLES = 3


def bad_cell(layout: Layout, part: Part, row: int, column: int, problem: str) -> InputError:
    """`row` counts within the part, and `column` within the file."""
    cell = part.block.text(part.rows[[row]], np.array([column]))[0].as_py().strip()
    return InputError(
        f"{layout.path}, row {part.block.lines[part.rows[row]]} ({part.row_names[row][:80]!r}), "
        f"column {layout.source.header[column][:80]!r}: {cell[:80]!r} {problem}"
    )


class IrregularCells:
    """Counts values at a limit. Words are a mistake among numbers, but remarks in a feature that has none."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.limits: dict[int, Counter[str]] = {BELOW: Counter(), ABOVE: Counter()}
        self.worded: dict[int, InputError] = {}  # by the feature's position, about its first word
        self.numeric = np.zeros(len(layout.columns), bool)  # where columns are features, which had a number

    def add(self, part: Part, values: np.ndarray, marks: np.ndarray | None) -> None:
        in_rows = self.layout.samples_in_rows
        if in_rows and not self.numeric.all():
            self.numeric |= ~np.isnan(values).all(axis=0)
        if marks is not None:
            by_feature, names = (marks.T, self.layout.column_names) if in_rows else (marks, part.row_names)
            for side, counter in self.limits.items():
                counts = (by_feature == side).sum(axis=1)
                counter.update({names[index]: int(counts[index]) for index in np.flatnonzero(counts)})
            for feature in np.flatnonzero((by_feature == WORDS).any(axis=1)).tolist():
                self._add_words(part, values, feature, int((by_feature[feature] == WORDS).argmax()))
        for feature in self.worded if in_rows else ():
            if self.numeric[feature]:
                raise self.worded[feature]

    def remarks(self) -> list[int]:
        """The positions of the features that hold only words, once the whole table is read."""
        mostly_words = 2 * len(self.worded) > len(self.layout.features) + 1
        if self.worded and (mostly_words or len(self.layout.sample_names) < MIN_SAMPLES):
            raise next(iter(self.worded.values()))
        return sorted(self.worded)

    def _add_words(self, part: Part, values: np.ndarray, feature: int, sample: int) -> None:
        layout = self.layout
        row, column = (sample, feature) if layout.samples_in_rows else (feature, sample)
        position = feature if layout.samples_in_rows else len(layout.row_names) - len(part.rows) + feature
        if position not in self.worded:
            self.worded[position] = bad_cell(layout, part, row, layout.columns[column], NOT_A_NUMBER)
        if not layout.samples_in_rows and not np.isnan(values[feature]).all():
            raise self.worded[position]
