"""Who is in each class, and whether the classes differ in more than their label."""

import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from bloodmark.display.characteristics import described_rows
from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults
from bloodmark.study.labels import is_control

MAX_CHARACTERISTICS, MAX_LEVELS_SHOWN = 30, 6
SMALLEST_EXPECTED = 5


def subjects_of(sheet: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    """One row for each subject and class, with the characteristics that vary and are not ids."""
    keys = [sheet["split"], sheet["label"], sheet["group"]]
    subjects = pd.DataFrame(index=sheet.groupby(keys).size().index)
    for column, values in covariates.items():
        numeric = values.dtype.kind == "f"
        each = values.groupby(keys).agg("mean" if numeric else "first")
        if 1 < each.nunique() <= (len(each) if numeric else max(MAX_LEVELS_SHOWN, each.count() / 2)):
            subjects[column] = each
        if subjects.shape[1] == MAX_CHARACTERISTICS:
            break
    return subjects


def reference_class(labels: pd.Series, positive: str | None) -> str:
    """The class named like a control, or else the largest that is not the class of interest."""
    sizes = labels.value_counts()
    return max(
        sorted(sizes.index),
        key=lambda label: (label != positive, is_control(label, sizes.index), sizes[label]),
    )


def difference(one: pd.Series, other: pd.Series) -> dict[str, Any] | None:
    """Welch's t test of numbers, or the chi-square test of categories (with Yates's correction if 2 x 2)."""
    one, other = one.dropna(), other.dropna()
    if min(len(one), len(other)) < 2 or pd.concat([one, other]).nunique() < 2:
        return None
    if one.dtype.kind == "f":
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # one class may be constant
            result = stats.ttest_ind(one, other, equal_var=False)
        return {"test": "t", "statistic": result.statistic, "p": result.pvalue, "note": ""}
    result = stats.chi2_contingency(pd.concat([one.value_counts(), other.value_counts()], axis=1).fillna(0))
    note = "approximate: small expected counts" if result.expected_freq.min() < SMALLEST_EXPECTED else ""
    return {"test": "chi-square", "statistic": result.statistic, "p": result.pvalue, "note": note}


def cohort_tests(subjects: pd.DataFrame, reference: str) -> pd.DataFrame:
    classes = dict(iter(subjects.groupby(level=["split", "label"])))
    rows = [
        {"split": split, "characteristic": column, "class": label, "against": reference, **found}
        for (split, label), column in product(classes, subjects)
        if label != reference and (split, reference) in classes
        if (found := difference(classes[split, label][column], classes[split, reference][column]))
    ]
    columns = ["split", "characteristic", "class", "against", "test", "statistic", "p", "note"]
    return pd.DataFrame(rows, columns=columns).sort_values("p", kind="stable")


def summary(values: pd.Series, levels: list[str]) -> str:
    known = values.dropna()
    if known.empty:
        return ""
    if values.dtype.kind == "f":
        text = f"{known.mean():.4g} ± {known.std():.3g}" if len(known) > 1 else f"{known.mean():.4g}"
    elif len(levels) > MAX_LEVELS_SHOWN:
        text = f"{known.nunique()} of {len(levels)} values"
    else:
        text = ", ".join(f"{level}: {(known == level).sum()}" for level in levels if level in set(known))
    return text + (f" ({len(values) - len(known)} unknown)" if len(known) < len(values) else "")


def cohort_table(sheet: pd.DataFrame, subjects: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    p_values = tests.set_index(["split", "class", "characteristic"])["p"].to_dict()
    levels = {column: sorted(subjects[column].dropna().unique()) for column in subjects}
    samples = sheet.groupby(["split", "label"]).size()
    rows = []
    for (split, label), members in subjects.groupby(level=["split", "label"]):
        row = {"split": split, "class": label, "subjects": len(members), "samples": samples[split, label]}
        for column in subjects:
            stars = "*" * sum(p_values.get((split, label, column), 1) < p for p in (0.05, 0.01, 0.001))
            name = f"{column} (sheet)" if column in row else column
            row[name] = f"{summary(members[column], levels[column])} {stars}".strip()
        rows.append(row)
    return pd.DataFrame(rows).sort_values("split", ascending=False, kind="stable")


def show_cohort(results: AnalysisResults, section: Section) -> None:
    sheet, covariates = described_rows(results.whole_cohort)
    subjects = subjects_of(sheet, covariates)
    reference = reference_class(sheet["label"], results.cohort.outcome.positive)
    tests = cohort_tests(subjects, reference)
    table = cohort_table(sheet, subjects, tests)
    unused = [] if table["split"].nunique() > 1 else ["split"]
    caption = "The subjects of each class."
    if len(tests):
        caption += (
            " Numbers are means ± SD, with each subject counted once. Stars mark a difference from "
            f"{reference}: * p < 0.05, ** p < 0.01, *** p < 0.001."
        )
    section.table("cohort", table.drop(columns=unused), caption, shown=len(table))
    if len(tests):
        caption = f"Welch's t test or the chi-square test against {reference}, not adjusted for their number."
        if np.any(sheet.groupby("group")["label"].nunique() > 1):
            caption += " Some subjects are in more than one class, which these unpaired tests ignore."
        section.table("cohort_tests", tests.drop(columns=unused), caption, shown=5)
