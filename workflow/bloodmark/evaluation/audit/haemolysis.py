"""Burst red cells, which flood plasma and serum with miR-451a and leave miR-23a-3p as it was."""

import re

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.errors import listed
from bloodmark.evaluation.audit.association import associate
from bloodmark.evaluation.audit.confounding import LEAST_STRENGTH, SIGNIFICANT
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.finding import Finding, caution_if, joined

# Each marker's names in tables, and a stretch that all its isomiRs share. miR-23b differs at the last base.
MARKERS = (
    (re.compile(r"(?i)([a-z]{3}.)?mir.?451a?(.5p)?$|MIMAT0001631$"), "ACCGTTACCATTACTG"),
    (re.compile(r"(?i)([a-z]{3}.)?mir.?23a(.3p)?$|MIMAT0000078$"), "CACATTGCCAGGGATTT"),
)
# Tukey's far-out fence, and at least this many doublings above the median.
FENCE, LEAST_DOUBLINGS = 3, 3
CLASS_DOUBLINGS = 1
LOGGED_BELOW = 30


def haemolysis_factor(data: Dataset) -> Factor | None:
    """log2(miR-451a / miR-23a-3p) of each row, if most samples hold both."""
    if data.sequences is not None:
        paths, rows = np.unique(data.sequences, return_inverse=True)
        counts = np.array([count_in_library(path) for path in paths], dtype=float)[rows]
    elif data.kind in ("counts", "microarray"):
        named = [[bool(pattern.match(name)) for name in data.features.tolist()] for pattern, _ in MARKERS]
        counts = np.column_stack([np.nansum(data.values[:, columns], axis=1) for columns in named])
        # No intensity stays this low unless it was logged.
        if data.kind == "microarray" and all(map(any, named)) and np.nanmax(data.values[0]) < LOGGED_BELOW:
            counts = 2.0 ** np.column_stack([data.values[:, columns].mean(axis=1) for columns in named])
        counts = np.nan_to_num(counts).clip(0)
    else:
        return None
    if (counts > 0).all(axis=1).mean() < 0.5:
        return None
    red, steady = np.log2(counts + counts[counts > 0].min() / 2).T
    return Factor("haemolysis", "measured", pd.Series(red - steady))


def count_in_library(path: str) -> list[int]:
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    table = pq.read_table(path, columns=["sequence", "count"])
    found = (table["count"].filter(pc.match_substring(table["sequence"], core)) for _, core in MARKERS)
    return [pc.sum(counts, min_count=0).as_py() for counts in found]


def check_haemolysis(factor: Factor, sheet: pd.DataFrame) -> Finding:
    found = associate(factor, sheet)
    medians = factor.values.groupby(sheet["label"]).median()
    clear = found.p <= SIGNIFICANT["measured"] and found.strength >= LEAST_STRENGTH
    differs = clear and medians.max() - medians.min() >= CLASS_DOUBLINGS
    verb = "differs" if differs else "differs only slightly" if clear else "does not clearly differ"
    message = (
        f"The haemolysis marker log2(miR-451a / miR-23a-3p) {verb} between the classes (p = {found.p:.2g}): "
        f"its median is {joined(f'{median:.1f} in {label!r}' for label, median in medians.items())}."
    )
    if differs:
        message += " In plasma or serum, a model may be reading how the blood was handled."
    low, median, high = factor.values.quantile([0.25, 0.5, 0.75])
    outlying = sheet["sample"][factor.values > max(high + FENCE * (high - low), median + LEAST_DOUBLINGS)]
    if len(outlying):
        message += f" It is far above the rest in {listed(outlying.unique(), 5)}."
    return Finding("haemolysis", caution_if(differs or len(outlying) > 0), message)
