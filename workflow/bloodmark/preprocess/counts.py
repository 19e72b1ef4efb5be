"""Which counted features to keep, and log2 counts per million."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.matrices import chunks, highest, per_million, row_chunks
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored


@stored("log_cpm", "depth log")
class LogCpm(Step):
    """log2(counts per million + 1), or either half of that."""

    def __init__(self, depth: bool, log: bool) -> None:
        self.depth = depth
        self.log = self.logged_ = log

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        if self.depth:
            matrix *= per_million(data)[:, None]
        if self.log:
            matrix += 1
            np.log2(matrix, out=matrix)
        return matrix


@stored("counts_again", "depth log")
class CountsAgain(LogCpm):
    """The inverse, for a model of raw counts after batch correction."""

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        if self.log:
            matrix = np.exp2(matrix) - 1
        return np.maximum(matrix, 0) / (per_million(data)[:, None] if self.depth else 1)


@stored("log_counts", "")
class LogCounts(Step):
    """log2 with no pseudocount, so that a sample's depth cancels exactly in a ratio."""

    logged_ = True

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log2(matrix, out=matrix)

    def formulas(self, terms: list[str]) -> list[str]:
        return [f"log2({term})" for term in terms]


def most_abundant(data: Dataset, candidates: np.ndarray, most: int) -> np.ndarray:
    """The mask `candidates`, less all but the features of highest mean share."""
    if candidates.sum() > most:
        weights, positions = per_million(data), np.flatnonzero(candidates)
        abundance = np.asarray(sum(weights[rows] @ data.values[rows] for rows in row_chunks(data)))
        candidates[np.delete(positions, highest(abundance[positions], most))] = False
    return candidates


def often_seen(data: Dataset, min_samples: int) -> np.ndarray:
    return samples_seen(data) >= min(min_samples, len(set(data.samples)))


def samples_seen(data: Dataset) -> np.ndarray:
    """In how many samples each feature occurs. Fragments of one sample count once."""
    from scipy.sparse import csr_array

    values = data.values
    samples, sample_of_row = np.unique(data.samples, return_inverse=True)
    if len(samples) < len(data):
        pooling = csr_array((np.ones(len(data), np.int8), (sample_of_row, np.arange(len(data)))))
        values = pooling @ values
    seen = np.zeros(values.shape[1], np.float32)
    for rows in chunks(len(samples), values.size // len(samples)):
        block = values[rows]
        if isinstance(block, np.ndarray):
            seen += np.count_nonzero(block > 0, axis=0)
        else:
            present = csr_array(
                ((block.data > 0).astype(np.float32), block.indices, block.indptr), block.shape
            )
            seen += np.ones(block.shape[0], np.float32) @ present
    return seen
