"""Whether something other than the disease could give the label away."""

from typing import NamedTuple

import pandas as pd

from bloodmark.errors import listed
from bloodmark.evaluation.audit.association import Association, associate
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.finding import Finding, Level

# A sheet names few technical factors, each on purpose. It may hold dozens of covariates, and QC adds more.
SIGNIFICANT = {"technical": 0.05, "measured": 0.01, "covariate": 0.01}
# A large cohort shows even trivial differences.
LEAST_STRENGTH = 0.2
MOSTLY_KNOWN = 0.9
CHECKS = {"technical": "technical_factor", "measured": "qc_factor", "covariate": "covariate"}
ALL_CLEAR = {
    "technical": "technical factors in the sheet",
    "measured": "measurements of QC",
    "covariate": "covariates",
}


class Verdict(NamedTuple):
    factor: Factor
    association: Association
    level: Level
    message: str


def judge_factors(factors: list[Factor], sheet: pd.DataFrame) -> list[Verdict]:
    return [judge(factor, sheet) for factor in factors]


def confounding_findings(verdicts: list[Verdict]) -> list[Finding]:
    findings = [Finding(CHECKS[v.factor.source], v.level, v.message) for v in verdicts if v.level != "ok"]
    for source, check in CHECKS.items():
        if clear := [v.factor.name for v in verdicts if v.level == "ok" and v.factor.source == source]:
            message = f"The label is not clearly tied to these {ALL_CLEAR[source]}: {listed(clear)}."
            findings.append(Finding(check, "ok", message))
    return findings


def judge(factor: Factor, sheet: pd.DataFrame) -> Verdict:
    found = associate(factor, sheet)
    name, labels = repr(factor.name), sheet["label"]
    # Many small levels each hold one class by chance, but one level a class is never an accident.
    one_a_class = not factor.numeric and factor.values.nunique() <= labels.nunique()
    clear = found.p <= SIGNIFICANT[factor.source] and found.strength >= LEAST_STRENGTH
    if found.complete and (clear or one_a_class):
        message = f"The label is fully determined by {name}: {describe(factor, labels)}."
        if is_decisive(factor, labels):
            cure = "It needs samples of every class that were processed alike."
            message += f" This study cannot answer the question: a model may be reading {name} alone. {cure}"
            return Verdict(factor, found, "invalid", message)
        doubt = "Unless it only restates the label, a model may be reading it in place of the disease."
        return Verdict(factor, found, "caution", f"{message} {doubt}")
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
            message = ", ".join(f"{share:.0%} of {label!r}" for label, share in shares.items())
            message = f"The sheet gives {name} for {message}, so the classes cannot be compared on it."
            return Verdict(factor, found, "caution", message)
    return Verdict(factor, found, "ok", "")


def is_decisive(factor: Factor, labels: pd.Series) -> bool:
    """Whether a factor that separates the classes leaves the study unable to answer."""
    if not factor.technical or factor.values.notna().groupby(labels).mean().min() < MOSTLY_KNOWN:
        return False
    if not factor.numeric:
        return True
    medians = factor.values.groupby(labels).median().sort_values().to_numpy()
    return factor.decisive_ratio is not None and (medians[1:] >= factor.decisive_ratio * medians[:-1]).all()


def describe(factor: Factor, labels: pd.Series) -> str:
    if factor.numeric:
        spans = factor.values.groupby(labels).agg(["median", "min", "max"]).dropna()
        return "its median is " + ", ".join(
            f"{figure(median)} ({figure(low)} to {figure(high)}) in {label!r}"
            for label, median, low, high in spans.itertuples()
        )
    counts = pd.crosstab(factor.values.rename("level"), labels)
    if len(counts) > 4:
        return f"{((counts > 0).sum(axis=1) == 1).sum()} of its {len(counts)} levels hold one class only"
    return "; ".join(
        f"{level!r} has " + " and ".join(f"{count} {label!r}" for label, count in row.items() if count)
        for level, row in counts.iterrows()
    )


def figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
