"""What a result would mean where the condition is as common as it really is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bloodmark.evaluation.audit.finding import Finding, caution_if

PREVALENCES = np.geomspace(0.001, 0.9, 60)
# Shown when none is stated, to make the point that a case-control study's own share misleads.
EXAMPLE_PREVALENCE = 0.01
BOUNDS = ["value", "ci_low", "ci_high"]


def predictive_values(
    scores: pd.DataFrame, positive: str, prevalences: Sequence[float] | np.ndarray
) -> pd.DataFrame:
    """By Bayes' rule, from `score_with_intervals`. A bound takes sensitivity and specificity both at theirs."""
    scores = scores.set_index("metric")
    sensitivity, specificity = (
        scores.loc[f"{name}[{positive}]", BOUNDS].to_numpy(dtype=float)
        for name in ("sensitivity", "specificity")
    )
    share = np.asarray(prevalences)[:, None]
    with np.errstate(invalid="ignore"):
        ppv = sensitivity * share / (sensitivity * share + (1 - specificity) * (1 - share))
        npv = specificity * (1 - share) / (specificity * (1 - share) + (1 - sensitivity) * share)
    columns = ["prevalence", "ppv", "ppv_low", "ppv_high", "npv", "npv_low", "npv_high"]
    return pd.DataFrame(np.hstack([share, ppv, npv]), columns=columns)


def check_predictive_values(
    model: str, scores: pd.DataFrame, positive: str, prevalence: float | None
) -> Finding:
    at = predictive_values(scores, positive, [prevalence or EXAMPLE_PREVALENCE]).iloc[0]
    message = f"At a prevalence of {100 * at['prevalence']:g}% for {positive!r}, "
    if np.isnan(at["ppv"]) or np.isnan(at["npv"]):
        message += f"{model} has no predictive values, because it gave every sample the same answer."
    else:
        message += (
            "{model} has a positive predictive value of {ppv:.1%} (95% bounds {ppv_low:.1%} to {ppv_high:.1%}) "
            "and a negative one of {npv:.2%}.".format(model=model, **at)
        )
    mostly_false = prevalence is not None and at["ppv"] < 0.5
    if mostly_false:
        message += " Most positive results would be false."
    if prevalence is None:
        message += " That prevalence is only an example: set audit.prevalence to the real one."
    return Finding("predictive_values", caution_if(mostly_false), message)
