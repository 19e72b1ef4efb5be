"""What each sample of a table holds, and what was missing or beyond a limit."""

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.tables.columns import medians, row_chunks
from bloodmark.tables.normalisers import depths

DETECTED_P = 0.05


def missing_cells(data: Dataset, rows: slice) -> np.ndarray:
    return data.values[rows] == "" if data.kind == "genotypes" else np.isnan(data.values[rows])


def sample_quality(data: Dataset) -> pd.DataFrame:
    missing = np.concatenate([missing_cells(data, rows).sum(axis=1) for rows in row_chunks(data)])
    table = pd.DataFrame({"sample": data.samples})
    if data.kind == "counts":
        table["total"] = np.round(depths(data)).astype(np.int64)
        table["detected"] = np.concatenate([(data.values[rows] > 0).sum(axis=1) for rows in row_chunks(data)])
    if data.kind == "microarray":
        table["median"] = medians(data.values.T)
        if data.detection is not None:
            detected = [np.nan if np.isnan(p).all() else (p < DETECTED_P).sum() for p in data.detection]
            table["detected"] = pd.array(detected, "Int64")
    return table.assign(missing=missing, missing_share=missing / len(data.features))


def feature_quality(data: Dataset) -> pd.DataFrame:
    """The features with a value that is missing or beyond a limit, worst first."""
    missing = sum(missing_cells(data, rows).sum(axis=0) for rows in row_chunks(data))
    table = pd.DataFrame({"feature": data.features, "missing": missing, "missing_share": missing / len(data)})
    for key in ("below_limit", "above_limit"):
        table[key] = table["feature"].map(data.notes.get(key, {})).fillna(0).astype(int)
    affected = table[["missing", "below_limit", "above_limit"]].sum(axis=1)
    return table.loc[affected[affected > 0].sort_values(ascending=False, kind="stable").index]
