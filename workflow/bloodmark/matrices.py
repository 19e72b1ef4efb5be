"""Finding features by name, and passes over a matrix that never copy all of it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.io.spellings import folded

CHUNK_CELLS = 2_000_000
MILLION = 1e6
# In log2. Well-measured RNAs vary more between people; scaling up barely detected ones only amplifies stray reads.
MIN_COUNT_SPREAD = 0.25


def chunks(count: int, cells_each: int) -> Iterator[slice]:
    step = max(1, CHUNK_CELLS // max(1, cells_each))
    return (slice(start, start + step) for start in range(0, count, step))


def row_chunks(data: Dataset) -> Iterator[slice]:
    return chunks(len(data), data.values.size // max(1, len(data)))


def depths(data: Dataset) -> np.ndarray:
    """Each row's total count."""
    if data.totals is not None:
        return data.totals.astype(float)
    total = np.nansum if isinstance(data.values, np.ndarray) else np.sum
    return np.concatenate([total(data.values[rows], axis=1, dtype=float) for rows in row_chunks(data)])


def per_million(data: Dataset) -> np.ndarray:
    depth = depths(data)
    return (MILLION / np.where(depth > 0, depth, 1)).astype(np.float32)


def missing_cells(values: np.ndarray) -> np.ndarray:
    return values == "" if values.dtype.kind == "U" else np.isnan(values)


def locate(names: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Each name's position among the features, or -1. Only the names are sorted: features can be millions."""
    if not len(names):
        return np.arange(0)
    if features.dtype.kind == "S" and names.dtype.kind != "S":
        names = np.strings.encode(names)
    elif features.dtype.kind != "S":
        names, features = names.astype(str), features.astype(str)
    order = np.argsort(names)
    ordered = names[order]
    nearest = np.minimum(np.searchsorted(ordered, features), len(names) - 1)
    found = np.flatnonzero(ordered[nearest] == features)
    positions = np.full(len(names), -1)
    positions[order[nearest[found]]] = found
    return positions


def locate_loosely(names: np.ndarray, features: np.ndarray) -> np.ndarray:
    """As `locate`, in any letter case, where that leaves no doubt on either side."""
    wanted, offered = ([folded(name) for name in side.tolist()] for side in (names, features))
    uses = Counter(wanted + offered)
    position = {name: index for index, name in enumerate(offered)}
    once = Counter(wanted)
    return np.array([position.get(name, -1) if (once[name], uses[name]) == (1, 2) else -1 for name in wanted])


def gather(data: Dataset, positions: np.ndarray, absent: float) -> np.ndarray:
    """A new dense matrix of these columns, with `absent` where the position is -1."""
    matrix = np.zeros((len(data), len(positions)), np.float32)
    present = positions >= 0
    if present.any():
        columns = slice(None) if present.all() else present
        for rows in row_chunks(data):
            block = data.values[rows]
            dense = isinstance(block, np.ndarray)
            wanted = positions[present]
            matrix[rows, columns] = block.take(wanted, axis=1) if dense else block[:, wanted].toarray()
    matrix[:, ~present] = absent
    return matrix


def moments(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's number of values, mean and variance (divided by n), passing over NaN.

    A constant column has a variance of exactly 0, and an empty one NaN for both.
    """
    count, total, squares = np.zeros((3, matrix.shape[1]))
    origin = np.fmin.reduce(matrix, axis=0)
    for rows in chunks(*matrix.shape):
        shifted = np.subtract(matrix[rows], origin, dtype=float)
        missing = np.isnan(shifted)
        count += len(shifted)
        if missing.any():
            count -= missing.sum(axis=0)
            shifted[missing] = 0
        total += shifted.sum(axis=0)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    with np.errstate(invalid="ignore"):
        mean = total / count
        return count, origin + mean, np.maximum(squares / count - mean**2, 0)


def highest(values: np.ndarray, most: int) -> np.ndarray:
    """The positions of the highest values, best first and ties in order, without sorting the rest."""
    last = min(most, len(values)) - 1
    contenders = np.flatnonzero(~(-values > np.partition(-values, last)[last]))
    return contenders[np.argsort(-values[contenders], kind="stable")[:most]]


def medians(matrix: np.ndarray) -> np.ndarray:
    """Each column's median, passing over NaN; np.nanmedian would loop over the columns in Python."""
    result = np.empty(matrix.shape[1])
    for columns in chunks(matrix.shape[1], len(matrix)):
        ordered = np.sort(np.ascontiguousarray(matrix[:, columns].T))
        count = np.count_nonzero(~np.isnan(ordered), axis=1)
        middle = np.column_stack([np.maximum(count - 1, 0) // 2, count // 2])
        result[columns] = np.take_along_axis(ordered, middle, axis=1).mean(axis=1, dtype=float)
    return result
