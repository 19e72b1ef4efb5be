"""Mann-Whitney tests of each feature, with Holm's correction."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu


def holm(p: np.ndarray) -> np.ndarray:
    """Adjusted p-values. NaN is a test that was not made."""
    order = np.argsort(p)
    made = np.isfinite(p).sum()
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.minimum(1, p[order] * (made - np.arange(len(p)))))
    return adjusted


def describe(values: pd.DataFrame, side: str) -> pd.DataFrame:
    median = values.median()
    spread = (values - median).abs().median()
    return pd.DataFrame({f"n_{side}": values.count(), f"median_{side}": median, f"mad_{side}": spread})


def compare(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    table = describe(one, "a").join(describe(other, "b")).assign(u=np.nan, p=np.nan)
    varies = np.fmax(one.max(), other.max()) > np.fmin(one.min(), other.min())
    testable = (table["n_a"] > 0) & (table["n_b"] > 0) & varies
    ordered = np.sort(np.vstack([one, other]), axis=0)
    tied = (ordered[1:] == ordered[:-1]).any(axis=0)
    # SciPy takes one feature's ties as a reason to approximate every test of the call.
    for columns in (testable & tied, testable & ~tied):
        if columns.any():
            a, b = (side.loc[:, columns].to_numpy(dtype=float) for side in (one, other))
            table.loc[columns, ["u", "p"]] = np.column_stack(mannwhitneyu(a, b, nan_policy="omit"))
    return table


def univariate_tests(values: pd.DataFrame, positive: str | None) -> pd.DataFrame:
    """Each pair of classes, corrected as one family. The first level of the index is the label."""
    by_class = dict(sorted(values.groupby(level=0), key=lambda item: item[0] != positive))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN|Mean of empty")
        parts = {(a, b): compare(by_class[a], by_class[b]) for a, b in combinations(by_class, 2)}
    table = pd.concat(parts, names=["class_a", "class_b", "feature"]).reset_index()
    table.insert(0, "feature", table.pop("feature"))
    return table.assign(p_holm=holm(table["p"].to_numpy())).sort_values("p", kind="stable")
