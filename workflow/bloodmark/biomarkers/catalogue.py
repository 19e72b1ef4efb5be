"""The common sequences of a cohort's libraries, counted in every sample."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bloodmark.dataset import Dataset
from bloodmark.reads.table import read_table

# About 30,000 small RNAs, which reaches down to 1 CPM or so.
MAX_BASES = 700_000
MAX_PER_LIBRARY = 40_000
SURVEYED_LIBRARIES = 100


def library(path: str, molecules: bool) -> tuple[pa.Array, np.ndarray]:
    table = read_table(Path(path))
    return table.arrow_sequences().cast(pa.large_string()), table.abundance(molecules)


def common_sequences(paths: list[str], molecules: bool) -> list[str]:
    """Those of highest mean share that more than one library holds."""
    parts = []
    for path in paths[:: math.ceil(len(paths) / SURVEYED_LIBRARIES)]:
        sequences, counts = library(path, molecules)
        top = np.argsort(-counts.astype(np.int64), kind="stable")[:MAX_PER_LIBRARY]
        parts.append(pa.table({"sequence": sequences.take(top), "share": counts[top] / max(1, counts.sum())}))
    totals = pa.concat_tables(parts).group_by("sequence", use_threads=False)
    table = totals.aggregate([("share", "sum"), ("share", "count")]).to_pandas()
    if (table["share_count"] > 1).any():
        table = table[table["share_count"] > 1]
    ranked = table.sort_values("share_sum", ascending=False, kind="stable")["sequence"]
    return ranked[ranked.str.len().cumsum() <= MAX_BASES].tolist()


def count_sequences(data: Dataset, wanted: list[str]) -> Dataset:
    """The rows of a reads dataset as a table of counts of these sequences."""
    assert data.sequences is not None
    library_of_row, paths = pd.factorize(data.sequences)
    values, totals = np.zeros((len(paths), len(wanted)), np.float32), np.zeros(len(paths))
    known = pa.array(wanted, pa.large_string())
    for row, path in enumerate(paths):
        sequences, counts = library(path, data.notes["counting"]["molecules"])
        columns = pc.index_in(sequences, known).fill_null(-1).to_numpy()
        values[row, columns[columns >= 0]] = counts[columns >= 0]
        totals[row] = counts.sum()
    rows = {"values": values[library_of_row], "totals": totals[library_of_row]}
    return replace(data, kind="counts", features=np.array(wanted), sequences=None, notes={}, **rows)


def catalogue(data: Dataset) -> list[str]:
    """The sequences that a panel may choose from. No label is read."""
    assert data.sequences is not None
    return common_sequences(list(dict.fromkeys(data.sequences.tolist())), data.notes["counting"]["molecules"])
