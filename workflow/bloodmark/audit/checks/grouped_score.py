"""The score when no level of a technical factor is on both sides of a split."""

from dataclasses import replace

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.budget import budget_for
from bloodmark.audit.confounding import FactorTest
from bloodmark.audit.factors import Factor
from bloodmark.audit.result import Findings, Level, caution_if
from bloodmark.dataset import Dataset
from bloodmark.display.scores import side_by_side
from bloodmark.display.section import Section
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import stacked
from bloodmark.validation.splits import MAX_CHEAP_FOLDS, Fold, inner_folds, joined_by_level
from bloodmark.wording import with_interval

MAX_FACTORS = 3
NOTABLE_DROP = 0.05


def check(audit: Audit, part: Section) -> Findings:
    factors = factors_to_hold_out(audit.sheet_tests)
    if not factors or not audit.cohort.folds:
        return
    table = side_by_side(
        grouped_scores(audit.learners, audit.cohort, factors), ["factor", "model"]
    ).reset_index()
    table["by_subject"] = table["model"].map(side_by_side(audit.metrics, ["model"])["auroc"])
    yield judge_grouped_scores(table, factors)
    if len(table):
        caption = "Scores with each level of a technical factor kept in one fold, and the AUROC by subject."
        part.table("audit_grouped", table, caption)


def factors_to_hold_out(tests: list[FactorTest]) -> list[Factor]:
    """The sheet's technical factors that follow the label, closest first."""
    tied = [
        test
        for test in tests
        if test.factor.source == "technical" and test.level == "caution" and not test.factor.numeric
    ]
    return [test.factor for test in sorted(tied, key=lambda test: -test.association.strength)[:MAX_FACTORS]]


def whole_folds(data: Dataset, repeats: int, seed: int) -> list[Fold]:
    """Only of the repeats in which every sample can be tested by a model that saw every class."""
    folds = []
    for repeat in range(1, repeats + 1):
        own = inner_folds(data, MAX_CHEAP_FOLDS, seed + repeat, strata=False)
        if sum(len(fold.test) for fold in own) == len(data):
            folds += [fold._replace(repeat=repeat) for fold in own]
    return folds


def grouped_scores(learners: list[Learner], cohort: Cohort, factors: list[Factor]) -> pd.DataFrame:
    """Every model for the first factor, and the first model for the others."""
    subjects, tables = pd.factorize(cohort.data.column("group"))[0], []
    for factor in factors:
        # Inner folds and intervals then keep each level whole as well.
        data = cohort.data.assign(group=joined_by_level(subjects, factor.values).astype(str))
        for learner in learners if factor is factors[0] else learners[:1]:
            if folds := whole_folds(data, budget_for(learner.spec, *data.values.shape).repeats, cohort.seed):
                predictions = cross_validate(learner, data, folds)
                tables.append(predictions.assign(factor=factor.name, model=learner.spec.model.name))
    return replace(cohort.scorer, within_folds=True).by(stacked(tables), "factor", "model")


def judge_grouped_scores(table: pd.DataFrame, factors: list[Factor]) -> tuple[Level, str]:
    """Of the first model. `table` has factor, model, auroc, ci_low, ci_high, and the usual AUROC as by_subject."""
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
    return caution_if(holds.sum() < len(factors)), " ".join(sentences)
