"""Which features to keep, and how to make samples comparable: for counts and for analytes."""

import numpy as np
from scipy.sparse import csr_array

from bloodmark.dataset import Dataset
from bloodmark.study.settings.tables import PreprocessSettings
from bloodmark.tables.columns import chunks, moments, row_chunks

MILLION = 1e6
STRONG_SKEW = 1


class Normaliser:
    """Leaves values as they are. `matrix` holds the kept columns of `data`, and may be overwritten."""

    logged_: np.ndarray  # for each column, whether the result is on a log2 scale

    def __init__(self, settings: PreprocessSettings) -> None:
        self.settings = settings

    def choose(self, data: Dataset) -> np.ndarray:
        """Whether to keep each feature."""
        missing = sum(np.isnan(data.values[rows]).sum(axis=0) for rows in row_chunks(data))
        return np.asarray((missing < len(data)) & (missing <= self.settings.max_missing * len(data)))

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.logged_ = np.zeros(matrix.shape[1], bool)
        return matrix

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return matrix


def depths(data: Dataset) -> np.ndarray:
    """Each row's total count."""
    if data.totals is not None:
        return data.totals.astype(float)
    total = np.nansum if isinstance(data.values, np.ndarray) else np.sum
    return np.concatenate([total(data.values[rows], axis=1, dtype=float) for rows in row_chunks(data)])


def per_million(data: Dataset) -> np.ndarray:
    depth = depths(data)
    return (MILLION / np.where(depth > 0, depth, 1)).astype(np.float32)


class CountNormaliser(Normaliser):
    """log2(counts per million + 1)."""

    def choose(self, data: Dataset) -> np.ndarray:
        wanted = min(self.settings.min_samples, len(set(data.samples)))
        keep = samples_seen(data) >= wanted
        if isinstance(data.values, np.ndarray):
            return keep & super().choose(data)
        if keep.sum() > self.settings.max_features:
            weights = per_million(data)
            abundance = np.asarray(sum(weights[rows] @ data.values[rows] for rows in row_chunks(data)))
            candidates = np.flatnonzero(keep)
            ranked = candidates[np.argsort(-abundance[candidates], kind="stable")]
            keep[ranked[self.settings.max_features :]] = False
        return keep

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.logged_ = np.full(matrix.shape[1], self.settings.log is not False)
        return self.transform(matrix, data)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        if self.settings.depth:
            matrix *= per_million(data)[:, None]
        if self.settings.log is not False:
            matrix += 1
            np.log2(matrix, out=matrix)
        return matrix

    def counts(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        """The inverse of `transform`."""
        if self.settings.log is not False:
            matrix = np.exp2(matrix) - 1
        return np.maximum(matrix, 0) / (per_million(data)[:, None] if self.settings.depth else 1)


def samples_seen(data: Dataset) -> np.ndarray:
    """In how many samples each feature occurs. Fragments of one sample count once."""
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


class AnalyteNormaliser(Normaliser):
    """log2 of concentrations with a long tail, so that a few extreme values do not set the scale."""

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        self.logged_ = np.zeros(matrix.shape[1], bool)
        self.floor_ = np.ones(matrix.shape[1], np.float32)
        for columns in chunks(matrix.shape[1], len(matrix)) if self.settings.log is not False else ():
            block = matrix[:, columns]
            count, mean, variance = moments(block)
            centred = block - mean
            skewed = np.nansum(centred * centred * centred, axis=0) > STRONG_SKEW * count * variance**1.5
            smallest = np.where(block > 0, block, np.inf).min(axis=0)
            positive = ~(block < 0).any(axis=0) & np.isfinite(smallest)
            self.logged_[columns] = positive & (skewed | bool(self.settings.log))
            self.floor_[columns] = np.maximum(smallest / 2, np.finfo(np.float32).tiny)
        return self.transform(matrix, data)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        np.maximum(matrix, self.floor_, out=matrix, where=self.logged_)
        return np.log2(matrix, out=matrix, where=self.logged_)
