"""What a result would mean where the condition is as common as it really is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings, Level, caution_if
from bloodmark.display.section import CHANCE_LINE, Section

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


def judge_predictive_values(
    model: str, scores: pd.DataFrame, positive: str, prevalence: float | None
) -> tuple[Level, str]:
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
    return caution_if(mostly_false), message


def check(audit: Audit, part: Section) -> Findings:
    positive, prevalence = audit.cohort.outcome.positive, audit.audit.prevalence
    if not audit.cohort.folds:
        return
    if positive is None:
        if prevalence is not None:
            yield (
                "caution",
                "Predictive values need one class of interest. Name it in the analysis's `positive`.",
            )
        return
    scores = dict(iter(audit.metrics.groupby("model", sort=False)))
    yield judge_predictive_values(audit.names[0], scores[audit.names[0]], positive, prevalence)
    prevalences = sorted({*PREVALENCES, prevalence or PREVALENCES[0]})
    table = pd.concat(
        predictive_values(own, positive, prevalences).assign(model=name) for name, own in scores.items()
    )
    if prevalence is not None:
        caption = "Predictive values at the stated prevalence, with 95% bounds."
        part.table("predictive_values", table[table["prevalence"] == prevalence], caption)
    if not audit.analysis.brief:
        draw_predictive_values(part, table, positive, prevalence)


def draw_predictive_values(
    part: Section, table: pd.DataFrame, positive: str, prevalence: float | None
) -> None:
    caption = "Predictive values against prevalence. The band holds the first model's 95% bounds."
    if prevalence is not None:
        caption += " The dashed line is the stated prevalence."
    with part.figure("predictive_values", table, caption, (7.5, 3.2)) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, value, title in zip(panels, ("ppv", "npv"), ("Positive", "Negative"), strict=True):
            for place, (model, rows) in enumerate(table.groupby("model", sort=False)):
                axes.plot(rows["prevalence"], rows[value], label=model)
                if place == 0:
                    axes.fill_between(
                        rows["prevalence"], rows[f"{value}_low"], rows[f"{value}_high"], alpha=0.15
                    )
            if prevalence is not None:
                axes.axvline(prevalence, **CHANCE_LINE)
            axes.set(xscale="log", xlabel=f"Prevalence of {positive}", title=f"{title} predictive value")
            axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
            axes.minorticks_off()
        panels[0].set_ylim(0, 1.03)
        panels[1].legend(loc="lower left")
