"""What can be scored without the measurements."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.confounding import FactorTest
from bloodmark.audit.factors import Factor
from bloodmark.audit.result import Findings, Level
from bloodmark.dataset import Dataset
from bloodmark.display.scores import side_by_side
from bloodmark.display.section import Section
from bloodmark.io.column import Column
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.baseline import baseline_of
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.splits import Fold, make_folds, one_repeat
from bloodmark.wording import joined

MAJORITY = "majority class"
MAX_LEVELS = 200
MAX_REPEATS = 2


def check(audit: Audit, part: Section) -> Findings:
    cohort, models = audit.cohort, audit.names
    if audit.analysis.brief or not cohort.folds:
        return
    folds = baseline_folds(cohort, audit.analysis.validation)
    inputs = baseline_inputs(audit.sheet_tests + audit.qc_tests, audit.haemolysis)
    predicted = {name: predict_baseline(factors, cohort.data, folds) for name, factors in inputs.items()}
    scored = [cohort.scorer.intervals(table).assign(model=name) for name, table in predicted.items()]
    scores = side_by_side(pd.concat([audit.metrics, *scored]), ["model"])
    scores.loc[MAJORITY] = pd.Series(majority_scores(audit.design_rows))
    # Pooled folds put a useless baseline below chance, which would flatter a model's lead over it.
    rivals = {
        name: table for name, table in predicted.items() if scores["auroc"][name] > cohort.outcome.chance
    }
    tables = {name: audit.predictions_of(name) for name in models} | rivals
    differences = cohort.scorer.differences(tables, [*combinations(models, 2), *product(models, rivals)])
    yield judge_baselines(models, scores, differences)

    given = {name: ", ".join(factor.name for factor in factors) for name, factors in inputs.items()}
    caption = (
        "Each model beside baselines that are given none of its features. Intervals are the AUROC's. "
        "A baseline below 0.5 is no better than chance: pooling folds pushes a useless one down."
    )
    part.table("baselines", scores.assign(inputs=pd.Series(given, dtype=str)).reset_index(), caption)
    if len(differences):
        caption = "Differences in AUROC (first minus second) on the same subjects, with 95% intervals."
        part.table("audit_differences", differences, caption)
    others = f" and with ridge logistic regressions on {joined(inputs)}" if inputs else ""
    part.method("comparison", f"Each model was compared with the majority class{others}.")


def baseline_inputs(tests: list[FactorTest], haemolysis: Factor | None) -> dict[str, list[Factor]]:
    demographic = [test.factor for test in tests if test.factor.demographic]
    # A column that restates the label would score perfectly, and say nothing.
    others = [
        test.factor
        for test in tests
        if not (test.factor.technical or test.association.complete or test.factor.demographic)
    ]
    inputs = {
        "age and sex alone": demographic if others else [],
        "covariates alone": demographic + others,
        "technical features alone": [test.factor for test in tests if test.factor.technical],
        "haemolysis alone": [haemolysis] if haemolysis else [],
    }
    return {name: factors for name, factors in inputs.items() if factors}


def baseline_folds(cohort: Cohort, validation: ValidationSettings) -> list[Fold]:
    """The models' own first repeats, or k-fold where they are left out or drawn a few subjects at a time."""
    if validation.scheme in ("kfold", "split", "lobo"):
        return [fold for fold in cohort.folds if fold.repeat <= MAX_REPEATS]
    return make_folds(cohort.data.design, one_repeat(validation.folds), cohort.seed)


def predict_baseline(factors: list[Factor], data: Dataset, folds: Sequence[Fold]) -> pd.DataFrame:
    """Out-of-fold predictions of a ridge logistic regression on these factors."""
    return cross_validate(*baseline_of(data, list(map(as_column, factors)), balanced=True), folds)


def as_column(factor: Factor) -> Column:
    name = factor.name
    if factor.numeric:
        # Depths and concentrations span orders of magnitude.
        cells = ["" if np.isnan(value) else repr(value) for value in np.arcsinh(factor.values).tolist()]
        return Column.typed(name, name, cells)
    levels = factor.values.fillna("unrecorded")
    cells = levels.where(levels.isin(levels.value_counts().index[:MAX_LEVELS]), "").tolist()
    return replace(Column.typed(name, name, cells), numeric=False)


def majority_scores(sheet: pd.DataFrame) -> dict[str, float]:
    shares = sheet.drop_duplicates("sample")["label"].value_counts(normalize=True)
    return {"auroc": 0.5, "balanced_accuracy": 1 / len(shares), "accuracy": shares.max()}


def judge_baselines(models: list[str], scores: pd.DataFrame, differences: pd.DataFrame) -> tuple[Level, str]:
    """`scores` is indexed by predictor. `differences` sets each model against each baseline above chance."""
    aurocs = scores["auroc"]
    # Failing to beat a baseline that is itself at chance adds nothing to failing to beat chance.
    strong = scores.index[scores["ci_low"] > 0.5].difference(models)
    level_with = differences[differences["second"].isin(strong) & ~(differences["ci_low"] > 0)]
    outdone: dict[str, list[str]] = {}
    for model in models:
        rivals = list(level_with["second"][level_with["first"] == model])
        if rivals or not scores.loc[model, "ci_low"] > 0.5:
            rival = aurocs[rivals].idxmax() if rivals else MAJORITY
            outdone.setdefault(rival, []).append(f"{model} ({aurocs[model]:.2f})")
    if outdone:
        sentences = [
            f"By AUROC, {joined(names)} {'is' if len(names) == 1 else 'are'} not clearly better than "
            f"{'a baseline that predicts the ' if rival == MAJORITY else ''}{rival} ({aurocs[rival]:.2f})."
            for rival, names in outdone.items()
        ]
        return "caution", " ".join(sentences)
    rest = joined(f"{name} {auroc:.2f}" for name, auroc in aurocs.drop(models).items())
    own = joined(f"{model} {aurocs[model]:.2f}" for model in models)
    return "ok", f"The AUROC is: {own}. Without the measurements it is: {rest}."
