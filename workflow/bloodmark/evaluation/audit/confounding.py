"""Whether something other than the disease could give the label away."""

import re
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import pandas as pd

from bloodmark.evaluation.audit.association import Association, associate
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.finding import WORST_FIRST, Finding, Level, joined

# A sheet names few technical factors, each on purpose. It may hold dozens of covariates, and QC adds more.
SIGNIFICANT = {"technical": 0.05, "measured": 0.01, "covariate": 0.01}
# A large cohort shows even trivial differences.
LEAST_STRENGTH = 0.2
MOSTLY_KNOWN = 0.9
CHECKS = {"technical": "technical_factor", "measured": "qc_factor", "covariate": "covariate"}
MOST_NAMED = 8


class Verdict(NamedTuple):
    factor: Factor
    association: Association
    level: Level
    message: str


def judge_factors(factors: list[Factor], sheet: pd.DataFrame) -> list[Verdict]:
    # Rows may be fragments of a sample.
    once = ~sheet["sample"].duplicated()
    return [judge(replace(f, values=f.values[once]), sheet[once])._replace(factor=f) for f in factors]


def confounding_findings(verdicts: list[Verdict]) -> list[Finding]:
    """One for each source and level, which tells of the weightiest factor and names the others."""
    ranked = sorted(verdicts, key=lambda v: (not v.factor.demographic, -v.association.strength))
    findings = []
    for (source, check), level in product(CHECKS.items(), WORST_FIRST):
        found = [v for v in ranked if (v.factor.source, v.level) == (source, level)]
        if level == "ok":
            sentences = [v.message for v in found if v.message]
            if clear := [v for v in found if not v.message]:
                sentences.insert(0, f"The label is not clearly tied to {names(clear, 'or')}.")
        else:
            sentences = [v.message for v in found[:1]]
            if len(found) > 1:
                verb = "fully determined by" if level == "invalid" else "tied to"
                sentences.append(f"The label is also {verb} {names(found[1:], 'and')}.")
        if sentences:
            findings.append(Finding(check, level, " ".join(sentences)))
    return findings


def names(verdicts: list[Verdict], last: str) -> str:
    more = len(verdicts) - MOST_NAMED
    return joined([v.factor.shown for v in verdicts[:MOST_NAMED]] + [f"{more} more"] * (more > 0), last)


def judge(factor: Factor, sheet: pd.DataFrame) -> Verdict:
    found = associate(factor, sheet)
    name, labels = factor.shown, sheet["label"]
    clear = found.p <= SIGNIFICANT[factor.source] and found.strength >= LEAST_STRENGTH
    if clear and not found.complete and is_slight(factor, labels):
        return Verdict(factor, found, "ok", f"The classes differ in {name}, but only slightly.")
    if found.complete:
        if not factor.technical and restates(factor, labels):
            return Verdict(factor, found, "ok", f"The column {name} restates the label.")
        message = f"The label is fully determined by {name}: {describe(factor, labels)}."
        # Many small levels each hold one class by chance, but some patterns are never an accident.
        glaring = far_apart(factor, labels) if factor.numeric else factor.values.nunique() <= labels.nunique()
        if (glaring or found.p <= SIGNIFICANT["technical"]) and is_decisive(factor, labels):
            cure = "Samples of every class need to be processed alike."
            return Verdict(factor, found, "invalid", f"{message} A model may be reading that alone. {cure}")
        if clear or glaring:
            doubt = (
                "it only restates the label" if factor.source == "covariate" else "the disease causes that"
            )
            return Verdict(factor, found, "caution", f"{message} Unless {doubt}, it may explain the score.")
    if clear:
        message = (
            f"The label is tied to {name} (strength {found.strength:.2f} of 1, p = {found.p:.2g}): "
            f"{describe(factor, labels)}. Part of the score may come from that difference."
        )
        return Verdict(factor, found, "caution", message)
    if factor.values.isna().any():
        recorded = Factor(factor.name, factor.source, factor.values.notna().astype(str))
        gaps = associate(recorded, sheet)
        if gaps.p <= SIGNIFICANT["covariate"] and gaps.strength >= LEAST_STRENGTH:
            shares = factor.values.notna().groupby(labels).mean()
            message = joined(f"{share:.0%} of {label!r}" for label, share in shares.items())
            message = f"The classes cannot be compared on {name}, which is known for {message}."
            return Verdict(factor, found, "caution", message)
    return Verdict(factor, found, "ok", "")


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


def describe(factor: Factor, labels: pd.Series) -> str:
    if factor.numeric:
        by_class = factor.values.groupby(labels)
        average = "median" if by_class.median().nunique() > 1 else "mean"
        return f"its {average} is " + ", ".join(
            f"{figure(middle)} ({figure(low)} to {figure(high)}) in {label!r}"
            for label, middle, low, high in by_class.agg([average, "min", "max"]).dropna().itertuples()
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
