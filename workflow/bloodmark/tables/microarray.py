"""Background, the detection filter, quantile normalisation and log2, frozen on the training arrays."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.tables.columns import chunks, row_chunks
from bloodmark.tables.normalisers import Normaliser

# No scanner reaches 2**32, and every array has brighter probes than 32 on a linear scale.
LARGEST_LOG = 32
BACKGROUND_PERCENTILE = 5


def quantile_reference(matrix: np.ndarray) -> np.ndarray:
    """The mean of the rows' sorted values, as limma's normalizeQuantiles takes it."""
    width = matrix.shape[1]
    total, used = np.zeros(width), 0
    for row in matrix:
        ordered = np.sort(row)
        count = width - np.isnan(ordered).sum()
        if count == width:
            total += ordered
        elif count:
            total += np.interp(np.linspace(0, count - 1, width), np.arange(count), ordered[:count])
        used += count > 0
    return total / max(used, 1)


def quantile_normalise(matrix: np.ndarray, reference: np.ndarray) -> None:
    """Replace each value by the reference's value at its rank in its row. Ties share their mean rank."""
    steps = np.arange(len(reference))
    for row in matrix:
        present = np.flatnonzero(~np.isnan(row))
        if len(present) == 0:
            continue
        order = present[np.argsort(row[present])]
        ordered = row[order]
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        ranks = (edges[:-1] + edges[1:] - 1) / 2 * (len(reference) - 1) / max(len(order) - 1, 1)
        row[order] = np.repeat(np.interp(ranks, steps, reference), np.diff(edges))


def on_linear_scale(data: Dataset) -> np.ndarray:
    """For each array, whether it holds intensities rather than their logarithms."""
    return np.fmax.reduce(data.values, axis=1) > LARGEST_LOG


def backgrounds(data: Dataset, detection_p: float) -> np.ndarray:
    """Each array's background: the median of its undetected probes, or else its 5th percentile."""
    levels = np.zeros(len(data), np.float32)
    for index in np.flatnonzero(on_linear_scale(data)):
        row = data.values[index]
        undetected = row[:0] if data.detection is None else row[data.detection[index] >= detection_p]
        if np.isnan(undetected).all():
            levels[index] = np.nanpercentile(row, BACKGROUND_PERCENTILE)
        else:
            levels[index] = np.nanmedian(undetected)
    return levels


class ArrayNormaliser(Normaliser):
    def choose(self, data: Dataset) -> np.ndarray:
        keep = super().choose(data)
        if data.detection is not None:
            blocks = [data.detection[rows] for rows in row_chunks(data)]
            detected = sum((block < np.float32(self.settings.detection_p)).sum(axis=0) for block in blocks)
            tested = sum((~np.isnan(block)).sum(axis=0) for block in blocks)
            keep &= detected >= np.round(self.settings.detection_share * tested, 6)
        return keep

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.linear_ = bool(on_linear_scale(data).any())
        self.log_ = self.linear_ if self.settings.log is None else self.settings.log
        self.logged_ = np.full(matrix.shape[1], self.log_ or not self.linear_)
        self._correct(matrix, data)
        self.reference_ = quantile_reference(matrix) if self.settings.quantile else None
        self.floor_ = noise_floor(matrix if self.reference_ is None else self.reference_[None])
        return self._normalise(matrix)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self._correct(matrix, data)
        return self._normalise(matrix)

    def _correct(self, matrix: np.ndarray, data: Dataset) -> None:
        if self.settings.background:
            matrix -= backgrounds(data, self.settings.detection_p)[:, None]
        if self.settings.log is None:
            # One of two merged series may be logged and the other not.
            other = on_linear_scale(data) != self.linear_
            matrix[other] = np.exp2(matrix[other]) if self.linear_ else np.log2(np.maximum(matrix[other], 1))

    def _normalise(self, matrix: np.ndarray) -> np.ndarray:
        if self.reference_ is not None:
            quantile_normalise(matrix, self.reference_)
        if self.log_:
            np.log2(np.maximum(matrix, self.floor_, out=matrix), out=matrix)
        return matrix


def noise_floor(matrix: np.ndarray) -> float:
    """The least intensity to take a logarithm of. Negative intensities show how large the noise is."""
    smallest = float(np.fmin.reduce(matrix, axis=None))
    if smallest > 0:
        return min(smallest, 1)
    negative = np.concatenate([matrix[rows][matrix[rows] <= 0] for rows in chunks(*matrix.shape)])
    return max(1, -float(np.median(negative))) if len(negative) else 1
