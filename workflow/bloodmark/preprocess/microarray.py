"""Background, the detection filter, quantile normalisation and log2, frozen on the training arrays."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.matrices import chunks, row_chunks
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored

# No scanner reaches 2**32, and every array has brighter probes than 32 on a linear scale.
LARGEST_LOG = 32
BACKGROUND_PERCENTILE = 5
LOGGED_ARRAYS = "logged_arrays"  # the note in which a table's reader lists them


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
    if LOGGED_ARRAYS in data.notes:
        return ~np.isin(data.samples, np.array(data.notes[LOGGED_ARRAYS], str))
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


def often_detected(data: Dataset, detection_p: float, share: float) -> np.ndarray:
    if data.detection is None:
        return np.ones(len(data.features), bool)
    blocks = [data.detection[rows] for rows in row_chunks(data)]
    detected = sum((block < np.float32(detection_p)).sum(axis=0) for block in blocks)
    tested = sum((~np.isnan(block)).sum(axis=0) for block in blocks)
    return detected >= np.round(share * tested, 6)


@stored("normalise_arrays", "background_p log linear_ reference_ floor_")
class NormaliseArrays(Step):
    """`background_p` is the detection p-value from which a probe shows the background; None subtracts nothing.

    With `log` left as None, the values tell whether they are logged already.
    """

    def __init__(self, background_p: float | None, quantile: bool, log: bool | None) -> None:
        self.background_p = background_p
        self.quantile = quantile
        self.log = log

    @property
    def takes_log(self) -> bool:
        return self.linear_ if self.log is None else self.log

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.linear_ = bool(on_linear_scale(data).any())
        self.logged_ = self.takes_log or not self.linear_
        self._correct(matrix, data)
        self.reference_ = quantile_reference(matrix) if self.quantile else None
        self.floor_ = noise_floor(matrix if self.reference_ is None else self.reference_[None])
        return self._normalise(matrix)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self._correct(matrix, data)
        return self._normalise(matrix)

    def formulas(self, terms: list[str]) -> list[str]:
        return [f"log2(max({term}, {self.floor_:.6g}))" if self.takes_log else term for term in terms]

    def _correct(self, matrix: np.ndarray, data: Dataset) -> None:
        if self.background_p is not None:
            matrix -= backgrounds(data, self.background_p)[:, None]
        if self.log is None:
            # One of two merged series may be logged and the other not.
            other = on_linear_scale(data) != self.linear_
            matrix[other] = np.exp2(matrix[other]) if self.linear_ else np.log2(np.maximum(matrix[other], 1))

    def _normalise(self, matrix: np.ndarray) -> np.ndarray:
        if self.reference_ is not None:
            quantile_normalise(matrix, self.reference_)
        if self.takes_log:
            np.log2(np.maximum(matrix, self.floor_, out=matrix), out=matrix)
        return matrix


def noise_floor(matrix: np.ndarray) -> float:
    """The least intensity to take a logarithm of. Negative intensities show how large the noise is."""
    smallest = float(np.fmin.reduce(matrix, axis=None))
    if smallest > 0:
        return min(smallest, 1)
    negative = np.concatenate([matrix[rows][matrix[rows] <= 0] for rows in chunks(*matrix.shape)])
    return max(1, -float(np.median(negative))) if len(negative) else 1
