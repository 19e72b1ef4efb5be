"""Whether the test split can bear out the model, and whether the model's calls held there."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.confounding import confounding_findings, judge_factors
from bloodmark.audit.factors import measured_factors, sheet_factors
from bloodmark.audit.result import Findings, caution_if
from bloodmark.display.section import Section
from bloodmark.wording import joined

# Of the share of a class that is called correctly.
NOTABLE_FALL = 0.2


def check_design(audit: Audit, part: Section) -> Findings:
    if (tested := audit.cohort.held_out) is None:
        return
    factors = sheet_factors(tested.sheet_columns, tested.design, audit.audit.technical)
    factors += measured_factors(audit.quality_of(tested), tested.design["sample"])
    tests = judge_factors(factors, tested.design)
    for source in ("technical", "measured", "covariate"):
        for level, message in confounding_findings(tests, source):
            yield level, f"In the test split: {message}"


def check_calls(audit: Audit, part: Section) -> Findings:
    if audit.cohort.held_out is None or not audit.cohort.folds:
        return
    model = audit.names[0]
    validated, tested = (
        sensitivities(table, model) for table in (audit.metrics, audit.scored("test_metrics"))
    )
    tested = tested.dropna()
    fallen = tested[
        (tested["value"] < validated["value"][tested.index] - NOTABLE_FALL)
        & (tested["ci_high"] < validated["value"][tested.index])
    ]
    shares = joined(
        f"{share:.0%} of {label!r} ({validated['value'][label]:.0%} in cross-validation)"
        for label, share in (fallen if len(fallen) else tested)["value"].items()
    )
    message = f"In the test split, {model} called {shares} correctly."
    if len(fallen):
        message = (
            f"The calls did not transfer to the test split. {message} A high AUROC does not make up for that."
        )
    yield caution_if(len(fallen) > 0), message


def sensitivities(metrics: pd.DataFrame, model: str) -> pd.DataFrame:
    """By class."""
    own = metrics[(metrics["model"] == model) & metrics["metric"].str.startswith("sensitivity[")]
    return own.set_axis(own["metric"].str[len("sensitivity[") : -1])[["value", "ci_high"]].astype(float)
