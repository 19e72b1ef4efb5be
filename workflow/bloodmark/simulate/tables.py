"""Parts from which the simulated tables are made. Matrices have a row for each sample."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd


def column(rows: list[dict[str, str]], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def correlated_noise(
    rng: np.random.Generator, rows: int, features: int, block: int = 1, correlation: float = 0.0
) -> np.ndarray:
    """Standard normal values, correlated within each run of `block` features."""
    shared = rng.normal(size=(rows, -(-features // block)))[:, np.arange(features) // block]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=(rows, features))


def level_effects(rng: np.random.Generator, levels: np.ndarray, features: int) -> np.ndarray:
    """Standard normal offsets that the rows of one level (a subject, a batch) share."""
    names, codes = np.unique(levels, return_inverse=True)
    return rng.normal(size=(len(names), features))[codes]


def plant(
    values: np.ndarray, affected: np.ndarray, features: Sequence[int] | np.ndarray, size: float
) -> None:
    """Shift these features in the affected rows, up and down in turn."""
    values[np.ix_(affected, np.asarray(features))] += size * (-1) ** np.arange(len(features))


def write_table(
    folder: Path, rows: list[dict[str, str]], features: Sequence[str], values: np.ndarray
) -> None:
    table = pd.DataFrame(values.T, pd.Index(features, name="feature"), column(rows, "sample"))
    quick_gzip = {"method": "gzip", "compresslevel": 1, "mtime": 0}
    table.to_csv(folder / "table.tsv.gz", sep="\t", float_format="%.6g", compression=quick_gzip)


def write_planted(folder: Path, features: Iterable[str]) -> None:
    """The features that truly differ, to compare with what a model finds."""
    (folder / "planted.txt").write_text("".join(f"{name}\n" for name in features))
