"""Whether something other than the disease could give the label away."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from bloodmark.audit.association import Association, associate
from bloodmark.audit.factors import Factor
from bloodmark.audit.result import WORST_FIRST, Findings, Level
from bloodmark.io.column import UNDECIDED, Column
from bloodmark.io.numbers import AMBIGUOUS
from bloodmark.wording import joined

# A sheet names few technical factors, each on purpose. It may hold dozens of covariates, and QC adds more.
SIGNIFICANT = {"technical": 0.05, "measured": 0.01, "covariate": 0.01}
# A large cohort shows even trivial differences.
MIN_STRENGTH = 0.2
MOSTLY_KNOWN = 0.9
MAX_NAMED = 8


class FactorTest(NamedTuple):
    factor: Factor
    association: Association
    level: Level
    message: str


def judge_factors(factors: list[Factor], sheet: pd.DataFrame) -> list[FactorTest]:
    # Rows may be fragments of a sample.
    once = ~sheet["sample"].duplicated()
    return [judge(replace(f, values=f.values[once]), sheet[once])._replace(factor=f) for f in factors]


def confounding_findings(tests: list[FactorTest], source: str) -> Findings:
    """One for each level, which tells of the weightiest factor from this source and names the others."""
    own = [test for test in tests if test.factor.source == source]
    ranked = sorted(own, key=lambda test: (not test.factor.demographic, -test.association.strength))
    for level in WORST_FIRST:
        found = [test for test in ranked if test.level == level]
        if level == "ok":
            sentences = [test.message for test in found if test.message]
            if clear := [test for test in found if not test.message]:
                sentences.insert(0, f"The label is not clearly associated with {factor_names(clear, 'or')}.")
        else:
            sentences = [test.message for test in found[:1]]
            if len(found) > 1:
                verb = "fully determined by" if level == "invalid" else "associated with"
                sentences.append(f"The label is also {verb} {factor_names(found[1:], 'and')}.")
        if sentences:
            yield level, " ".join(sentences)


def factor_names(tests: list[FactorTest], last: str) -> str:
    names = [test.factor.shown for test in tests[:MAX_NAMED]]
    return joined(names if len(tests) <= MAX_NAMED else [*names, f"{len(tests) - MAX_NAMED} more"], last)


def unread_columns(columns: Sequence[Column]) -> Findings:
    for column in columns:
        if column.is_covariate and column.ambiguous:
            cell = str(column.text[column.marks == UNDECIDED][0])
            yield (
                "caution",
                f"The column {column.header!r} was not checked as a number, because {cell!r} {AMBIGUOUS}",
            )


def judge(factor: Factor, sheet: pd.DataFrame) -> FactorTest:
    found = associate(factor, sheet)
    name, labels = factor.shown, sheet["label"]
    clear = found.p <= SIGNIFICANT[factor.source] and found.strength >= MIN_STRENGTH
    if clear and not found.complete and is_slight(factor, labels):
        return FactorTest(factor, found, "ok", f"The classes differ in {name}, but only slightly.")
    if found.complete:
        if not factor.technical and restates(factor, labels):
            return FactorTest(factor, found, "ok", f"The column {name} restates the label.")
        message = f"The label is fully determined by {name}: {by_class(factor, labels)}."
        # Many small levels each hold one class by chance, but some patterns are never an accident.
        glaring = far_apart(factor, labels) if factor.numeric else factor.values.nunique() <= labels.nunique()
        if (glaring or found.p <= SIGNIFICANT["technical"]) and is_decisive(factor, labels):
            cure = "Samples of every class need to be processed alike."
            return FactorTest(
                factor, found, "invalid", f"{message} A model may be reading that alone. {cure}"
            )
        if clear or glaring:
            doubt = (
                "it only restates the label" if factor.source == "covariate" else "the disease causes that"
            )
            return FactorTest(
                factor, found, "caution", f"{message} Unless {doubt}, it may explain the score."
            )
    if clear:
        statistic = "correlation ratio of ranks" if factor.numeric else "Cramér's V"
        message = (
            f"The label is associated with {name} ({statistic} = {found.strength:.2f}, p = {found.p:.2g}): "
            f"{by_class(factor, labels)}. Part of the score may come from that difference."
        )
        return FactorTest(factor, found, "caution", message)
    if factor.values.isna().any():
        recorded = Factor(factor.name, factor.source, factor.values.notna().astype(str))
        gaps = associate(recorded, sheet)
        if gaps.p <= SIGNIFICANT["covariate"] and gaps.strength >= MIN_STRENGTH:
            shares = factor.values.notna().groupby(labels).mean()
            message = joined(f"{share:.0%} of {label!r}" for label, share in shares.items())
            message = f"The classes cannot be compared on {name}, which is known for {message}."
            return FactorTest(factor, found, "caution", message)
    return FactorTest(factor, found, "ok", "")


def restates(factor: Factor, labels: pd.Series) -> bool:
    """Whether its levels name a class, as `healthy control` does `control`."""
    return not factor.numeric and any(
        len(label) > 1
        and all(re.search(rf"(?i)(?<![a-z0-9]){re.escape(label)}(?![a-z0-9])", level) for level in levels)
        for label, levels in factor.values.dropna().groupby(labels)
    )


def is_slight(factor: Factor, labels: pd.Series) -> bool:
    if factor.slight_ratio is None:
        return False
    means = factor.values.groupby(labels).mean()
    return bool(means.max() < factor.slight_ratio * means.min())


def far_apart(factor: Factor, labels: pd.Series) -> bool:
    """Whether even the nearest samples of two classes differ by a measurement's decisive ratio."""
    if factor.decisive_ratio is None:
        return False
    low, high = factor.values.groupby(labels).agg(["min", "max"]).sort_values("min").to_numpy().T
    return bool((low[1:] >= factor.decisive_ratio * high[:-1]).all())


def is_decisive(factor: Factor, labels: pd.Series) -> bool:
    """Whether a factor that separates the classes leaves the study unable to answer."""
    if not factor.technical or factor.values.notna().groupby(labels).mean().min() < MOSTLY_KNOWN:
        return False
    if not factor.numeric or factor.source == "technical":
        return True
    medians = factor.values.groupby(labels).median().sort_values().to_numpy()
    return factor.decisive_ratio is not None and (medians[1:] >= factor.decisive_ratio * medians[:-1]).all()


def by_class(factor: Factor, labels: pd.Series) -> str:
    if factor.numeric:
        classes = factor.values.groupby(labels)
        average = "median" if classes.median().nunique() > 1 else "mean"
        return f"its {average} is " + ", ".join(
            f"{figure(middle)} ({figure(low)} to {figure(high)}) in {label!r}"
            for label, middle, low, high in classes.agg([average, "min", "max"]).dropna().itertuples()
        )
    counts = pd.crosstab(factor.values.rename("level"), labels)
    if len(counts) > 4:
        pure = (counts > 0).sum(axis=1) == 1
        alone = [repr(label) for label in counts if not counts[label][~pure].any() and not pure.all()]
        apart = f", and no other class shares a level with {joined(alone, 'or')}" if alone else ""
        return f"{pure.sum()} of its {len(counts)} levels hold one class only{apart}"
    return "; ".join(
        f"{level!r} has " + " and ".join(f"{count} {label!r}" for label, count in row.items() if count)
        for level, row in counts.iterrows()
    )


def figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
