"""Mann-Whitney tests of each feature, with Holm's correction."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from bloodmark.biomarkers.levels import feature_levels, subject_medians
from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults

ALPHA = 0.05


def holm(p: np.ndarray) -> np.ndarray:
    """Adjusted p-values. NaN is a test that was not made."""
    order = np.argsort(p)
    made = np.isfinite(p).sum()
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.minimum(1, p[order] * (made - np.arange(len(p)))))
    return adjusted


def median_and_spread(values: pd.DataFrame, side: str) -> pd.DataFrame:
    median = values.median()
    spread = (values - median).abs().median()
    return pd.DataFrame({f"n_{side}": values.count(), f"median_{side}": median, f"mad_{side}": spread})


def compare(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    table = median_and_spread(one, "a").join(median_and_spread(other, "b")).assign(u=np.nan, p=np.nan)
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


def show_univariate(results: AnalysisResults, part: Section) -> None:
    settings, data = results.analysis.univariate, results.cohort.data
    by_default = "univariate" in results.kind.sections and not results.analysis.brief
    if not (by_default if settings.test is None else settings.test):
        return
    levels, by_subject = (
        feature_levels(data, results.plain_spec.preprocess, log=False),
        settings.unit == "subject",
    )
    rows = (
        subject_medians(levels.values, data) if by_subject else levels.values.set_axis(data.column("label"))
    )
    tests = univariate_tests(rows, results.cohort.outcome.positive)
    subjects = len(set(data.column("group")))
    unit = "subject counts once, by its median" if by_subject else "sample counts"
    part.text(
        f"{(tests['p_holm'] < ALPHA).sum()} of {tests['p'].count()} two-sided Mann-Whitney tests have a p-value "
        f"below {ALPHA} after Holm's correction. Each {unit}. Unlike the tests of differential abundance, "
        "they use only ranks and adjust for nothing."
    )
    if not by_subject and subjects < len(data):
        part.text(
            f"Caution: the {len(data)} samples come from {subjects} subjects, so these p-values are too small."
        )
    elif len(data.design[["label", "group"]].drop_duplicates()) > subjects:
        part.text(
            "Some subjects are in more than one class. They count in each, and the test ignores the pairing."
        )
    scale = levels.label(rows.columns[0])
    caption = f"Medians ({scale}) with their unscaled median absolute deviation, smallest p-value first."
    part.table("univariate", tests, caption)
