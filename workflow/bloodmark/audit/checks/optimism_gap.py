"""What a split that ignores subjects would have claimed."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings, Level, caution_if
from bloodmark.display.section import Section
from bloodmark.validation.metrics import stacked
from bloodmark.validation.protocols import leaky_predictions
from bloodmark.validation.splits import one_repeat

SHOWN = ("auroc", "balanced_accuracy")
NOTABLE_GAP = 0.05


def check(audit: Audit, part: Section) -> Findings:
    data = audit.cohort.data
    protocols = (
        [one_repeat(audit.analysis.validation.folds)] if len(set(data.column("group"))) < len(data) else []
    )
    leaky = stacked(
        table for learner in audit.learners for table in leaky_predictions(learner, data, protocols)
    )
    if leaky.empty:
        return
    table = optimism_table(audit.cohort.scorer.by(leaky, "model", overall=True), audit.metrics)
    yield judge_optimism(table)
    part.keep("leaky_metrics", table)
    caption = (
        "LEAKY scores, from a split that puts a subject's samples on both sides, beside the honest ones."
    )
    part.table("audit_optimism", table[table["metric"].isin(SHOWN)], caption)


def optimism_table(leaky: pd.DataFrame, honest: pd.DataFrame) -> pd.DataFrame:
    """There are no honest scores where the subjects are too few."""
    leaky_values, honest_values = (
        t.set_index(["model", "metric"])["value"].astype(float) for t in (leaky, honest)
    )
    table = leaky_values.to_frame("leaky").assign(honest=honest_values.reindex(leaky_values.index))
    return table.assign(gap=table["leaky"] - table["honest"]).reset_index()


def judge_optimism(table: pd.DataFrame) -> tuple[Level, str]:
    """About the first model, whose score is the headline."""
    model = table["model"].iloc[0]
    auroc, balanced = (table.set_index(["model", "metric"]).loc[(model, name)] for name in SHOWN)
    message = (
        f"A leaky split, which puts a subject's samples on both sides, would give {model} an AUROC of "
        f"{auroc['leaky']:.2f} and a balanced accuracy of {balanced['leaky']:.2f}. "
    )
    if pd.isna(auroc["honest"]):
        message += "There is no honest score to set beside it, and it says nothing about new subjects."
    else:
        message += (
            f"The honest scores, the ones to quote, are {auroc['honest']:.2f} and {balanced['honest']:.2f}."
        )
    small = auroc["gap"] < NOTABLE_GAP and balanced["gap"] < NOTABLE_GAP
    return caution_if(not small), message
