"""The score when no level of a technical factor is on both sides of a split."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bloodmark.dataset import Dataset
from bloodmark.evaluation.audit.budget import MOST_FOLDS, budget_for
from bloodmark.evaluation.audit.confounding import Verdict
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.finding import Finding, caution_if, with_interval
from bloodmark.evaluation.fold_loop import cross_validate
from bloodmark.evaluation.protocols import scores_by, stacked
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import Fold
from bloodmark.models.recipe import Recipe
from bloodmark.models.splitting import grouped_folds

MOST_FACTORS = 3
NOTABLE_DROP = 0.05


def factors_to_hold_out(verdicts: list[Verdict]) -> list[Factor]:
    """The sheet's technical factors that follow the label, closest first."""
    tied = [
        v
        for v in verdicts
        if v.factor.source == "technical" and v.level == "caution" and not v.factor.numeric
    ]
    return [v.factor for v in sorted(tied, key=lambda v: -v.association.strength)[:MOST_FACTORS]]


def joint_groups(factor: Factor, sheet: pd.DataFrame) -> np.ndarray:
    """Levels that share a subject are joined. A sample in two lanes has both, as `1;2`."""
    subjects = pd.factorize(sheet["group"])[0]
    levels = factor.values.reset_index(drop=True).dropna().str.split(";").explode()
    nodes = len(sheet) + pd.factorize(levels)[0]
    links = coo_array((np.ones(len(levels)), (subjects[levels.index], nodes)), shape=(nodes.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][subjects]


def whole_folds(data: Dataset, repeats: int, seed: int) -> list[Fold]:
    """Only of the repeats in which every sample can be tested by a model that saw every class."""
    folds = []
    for repeat in range(1, repeats + 1):
        splits = grouped_folds(data.column("label"), data.column("group"), MOST_FOLDS, seed + repeat)
        if sum(len(test) for _, test in splits) == len(data):
            folds += [Fold(repeat, number, *split) for number, split in enumerate(splits, start=1)]
    return folds


def grouped_scores(
    recipes: list[Recipe], question: Question, factors: list[Factor], seed: int
) -> pd.DataFrame:
    """Every model for the first factor, and the first model for the others."""
    sheet = question.data.sheet
    assert sheet is not None
    tables = []
    for factor in factors:
        # Inner folds and intervals then keep each level whole as well.
        groups = joint_groups(factor, sheet).astype(str)
        data = replace(question.data, sheet=sheet.assign(group=groups))
        for recipe in recipes if factor is factors[0] else recipes[:1]:
            if folds := whole_folds(data, budget_for(recipe, *data.values.shape).repeats, seed):
                predictions = cross_validate(recipe, data, folds)
                tables.append(predictions.assign(factor=factor.name, model=recipe.model.name))
    return scores_by(stacked(tables), ["factor", "model"], question, seed)


def check_grouped_scores(table: pd.DataFrame, factors: list[Factor]) -> list[Finding]:
    """Of the first model. `table` has factor, model, auroc, ci_low, ci_high, and the usual AUROC as by_subject."""
    if not factors:
        return []
    rows = table.drop_duplicates("factor")
    sentences = [
        f"With folds grouped by {row.factor!r}, so that no level is on both sides, {row.model} has an AUROC of "
        f"{with_interval(row.auroc, row.ci_low, row.ci_high)}, against {row.by_subject:.2f} grouped by subject."
        for row in rows.itertuples()
    ]
    sentences += [
        f"Folds cannot be grouped by {factor.shown}: some class lies in too few of its levels."
        for factor in factors
        if factor.name not in set(rows["factor"])
    ]
    holds = (rows["ci_low"] > 0.5) & (rows["auroc"] > rows["by_subject"] - NOTABLE_DROP)
    return [Finding("grouped_score", caution_if(holds.sum() < len(factors)), " ".join(sentences))]
