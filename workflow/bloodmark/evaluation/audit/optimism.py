"""What a split that ignores subjects would have claimed."""

import pandas as pd

from bloodmark.evaluation.audit.budget import one_repeat
from bloodmark.evaluation.audit.finding import Finding, caution_if
from bloodmark.evaluation.protocols import leaky_predictions, scores_by, stacked
from bloodmark.evaluation.question import Question
from bloodmark.models.recipe import Recipe

SHOWN = ("auroc", "balanced_accuracy")
NOTABLE_GAP = 0.05


def leaky_scores(recipes: list[Recipe], question: Question, folds: int, seed: int) -> pd.DataFrame:
    """Empty where no subject repeats."""
    data = question.data
    protocols = [one_repeat(folds)] if len(set(data.column("group"))) < len(data) else []
    tables = [table for recipe in recipes for table in leaky_predictions(recipe, data, protocols)]
    return scores_by(stacked(tables), ["model"], question, seed)


def optimism_table(leaky: pd.DataFrame, honest: pd.DataFrame) -> pd.DataFrame:
    """There are no honest scores where the subjects are too few."""
    leaky_values, honest_values = (
        t.set_index(["model", "metric"])["value"].astype(float) for t in (leaky, honest)
    )
    table = leaky_values.to_frame("leaky").assign(honest=honest_values.reindex(leaky_values.index))
    return table.assign(gap=table["leaky"] - table["honest"]).reset_index()


def check_optimism(table: pd.DataFrame) -> list[Finding]:
    """About the first model, whose score is the headline."""
    if table.empty:
        return []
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
    return [Finding("optimism_gap", caution_if(not small), message)]
