"""Columns of the sheet as extra features."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.io.spellings import folded
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored


@stored("covariate", "column levels_ median_ mean_ scale_")
class Covariate(Step):
    """Adds a standardised number with the median for missing values, or one 0/1 feature for each category."""

    def __init__(self, column: str) -> None:
        self.column = column

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        column = data.sheet_column(self.column)
        self.levels_ = None if column.numeric else sorted(set(column.text.tolist()) - {""})
        known = column.numbers[~np.isnan(column.numbers)]
        known = known if len(known) else np.zeros(1)
        self.median_, self.mean_ = float(np.median(known)), float(known.mean())
        self.scale_ = float(known.std()) if np.ptp(known) else 1.0
        return self.transform(matrix, data)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        column = data.sheet_column(self.column)
        if self.levels_ is None:
            values = np.nan_to_num(column.checked_numbers(data.samples), nan=self.median_)
            added = ((values - self.mean_) / self.scale_)[:, None]
        else:
            cells, levels = ([folded(text) for text in side] for side in (column.text.tolist(), self.levels_))
            added = np.array(cells, str)[:, None] == np.array(levels, str)
        return np.hstack([matrix, added], dtype=np.float32)

    def outputs(self, names: np.ndarray) -> np.ndarray:
        added = [self.column] if self.levels_ is None else [f"{self.column}={x}" for x in self.levels_]
        return np.append(names, np.array(added, str))
