"""How a library of reads becomes the LSTM's inputs: its abundant reads as tokens, and their abundance."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.utils.extmath import randomized_svd

from bloodmark.reads.table import read_table
from bloodmark.storable import stored

LONGEST = 60  # bases of a read that are encoded
PADDING = 0
DAMPED_AXES = 32
INPUT_LENGTH = 20  # of a typical row; with the learning rate, it sets the pace of training
BASES = np.full(256, -1)
BASES[list(b"ACGT")] = range(4)


def top_shares(table: pa.Table, most: int) -> pa.Table:
    """The `most` sequences with the largest summed `share`, ties broken alphabetically."""
    summed = table.group_by("sequence", use_threads=False).aggregate([("share", "sum")])
    summed = summed.select(["sequence", "share_sum"]).rename_columns(["sequence", "share"])
    if not len(summed):
        return summed
    return summed.take(
        pc.select_k_unstable(summed, most, [("share", "descending"), ("sequence", "ascending")])
    )


@lru_cache(maxsize=8192)
def _read_library(path: str, most: int, molecules: bool, _modified: int) -> tuple[pa.Table, int]:
    table = read_table(Path(path))
    counts = table.abundance(molecules)
    depth = int(counts.sum())
    sequences = table.arrow_sequences()
    # Most sequences of a deep library are seen once, and summing them all would take longer than training.
    if len(counts) > most and np.diff(table.offsets).max() <= LONGEST:
        common = counts >= np.partition(counts, -most)[-most]
        sequences, counts = sequences.filter(common), counts[common]
    starts = pc.utf8_slice_codeunits(sequences, 0, LONGEST)
    return top_shares(pa.table({"sequence": starts, "share": counts / max(depth, 1)}), most), depth


def read_libraries(paths: Iterable[str], most: int, molecules: bool) -> tuple[list[pa.Table], np.ndarray]:
    """Each library's `most` abundant reads with their shares, and its depth. Read once for all folds."""
    found = [_read_library(str(path), most, molecules, Path(path).stat().st_mtime_ns) for path in paths]
    return [table for table, _ in found], np.array([depth for _, depth in found])


def abundant_reads(libraries: Sequence[pa.Table], most: int) -> list[str]:
    return top_shares(pa.concat_tables(libraries), most)["sequence"].to_pylist()


def shares_of(reads: list[str], libraries: Sequence[pa.Table]) -> np.ndarray:
    """Libraries x reads."""
    joined = pa.concat_tables(libraries)
    columns = pc.index_in(joined["sequence"], pa.array(reads, pa.string())).fill_null(-1).to_numpy()
    rows = np.repeat(np.arange(len(libraries)), [len(library) for library in libraries])
    known = columns >= 0
    shares = np.zeros((len(libraries), len(reads)))
    shares[rows[known], columns[known]] = joined["share"].to_numpy()[known]
    return shares


@stored("pooling_weights", "centre_ scale_ axes_ damping_ gain_")
class PoolingWeights:
    """From log shares to each read's weight in its sample's sum: how far it lies from the training mean."""

    def fit(self, logs: np.ndarray) -> Self:
        ratios = centred(logs)
        self.centre_, spread = ratios.mean(axis=0), ratios.std(axis=0)
        self.scale_ = spread + np.median(spread) + 1e-6
        # A few axes, such as batches, hold most of the variance, and descent would spend its steps on them.
        axes = min(DAMPED_AXES, min(logs.shape) // 2 + 1)
        _, sizes, self.axes_ = randomized_svd(self._scaled(logs), axes, n_iter=2, random_state=0)
        self.damping_ = 1 - (sizes[-1] + 1e-6) / (sizes + 1e-6)
        self.gain_ = INPUT_LENGTH / max(float(np.linalg.norm(self._damped(logs), axis=1).mean()), 1)
        return self

    def transform(self, logs: np.ndarray) -> np.ndarray:
        return (self._damped(logs) * self.gain_).astype(np.float32)

    def _scaled(self, logs: np.ndarray) -> np.ndarray:
        # Weights that sum to zero cancel the part of the code that all reads share.
        return centred((centred(logs) - self.centre_) / self.scale_)

    def _damped(self, logs: np.ndarray) -> np.ndarray:
        scaled = self._scaled(logs)
        return scaled - (scaled @ self.axes_.T * self.damping_) @ self.axes_


def centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=1, keepdims=True)


def tokenize(reads: list[str], k: int, stride: int) -> np.ndarray:
    """Reads x steps of k-mer numbers from 1. The last k-mer ends with the read, so that no base is lost.

    Padding comes first, so the LSTM's last state follows the read's last token. A k-mer with an N is padding.
    """
    lengths = np.array([len(read) for read in reads])
    width = max(lengths.max(), k)
    bases = BASES[np.array(reads, dtype=f"S{width}").view(np.uint8).reshape(len(reads), width)]
    windows = np.lib.stride_tricks.sliding_window_view(bases, k, axis=1)
    kmers = np.where((windows < 0).any(axis=2), PADDING, windows @ 4 ** np.arange(k)[::-1] + 1)
    last = np.maximum(lengths - k, 0)[:, None]
    steps = -(-last // stride) + 1
    step = np.arange(steps.max()) - (steps.max() - steps)
    tokens = np.take_along_axis(kmers, np.clip(step * stride, 0, last), axis=1)
    return np.where(step < 0, PADDING, tokens).astype(np.int32)
