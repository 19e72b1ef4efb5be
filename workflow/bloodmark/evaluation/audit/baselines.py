"""What can be scored without the measurements."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bloodmark.evaluation.audit.budget import one_repeat
from bloodmark.evaluation.audit.confounding import Verdict
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.finding import Finding, caution_if, with_interval
from bloodmark.evaluation.metrics import probability_columns
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import Fold, make_folds
from bloodmark.study.settings.analysis import ValidationSettings

MAJORITY = "majority class"
DEMOGRAPHIC = {"age", "sex", "gender", "male", "female"}
MOST_LEVELS = 200
MOST_REPEATS = 2


def baseline_inputs(verdicts: list[Verdict], haemolysis: Factor | None) -> dict[str, list[Factor]]:
    demographic = [v.factor for v in verdicts if v.factor.name.casefold() in DEMOGRAPHIC]
    # A column that restates the label would score perfectly, and say nothing.
    others = [
        v.factor
        for v in verdicts
        if not (v.factor.technical or v.association.complete or v.factor.name.casefold() in DEMOGRAPHIC)
    ]
    inputs = {
        "age and sex alone": demographic if others else [],
        "covariates alone": demographic + others,
        "technical features alone": [v.factor for v in verdicts if v.factor.technical],
        "haemolysis alone": [haemolysis] if haemolysis else [],
    }
    return {name: factors for name, factors in inputs.items() if factors}


def baseline_folds(question: Question, validation: ValidationSettings, seed: int) -> list[Fold]:
    """The models' own first repeats, or k-fold where they are left out or drawn a few subjects at a time."""
    if validation.scheme in ("kfold", "split", "lobo"):
        return [fold for fold in question.folds if fold.repeat <= MOST_REPEATS]
    return make_folds(question.data.sheet, one_repeat(validation.folds), seed)


def predict_baseline(factors: list[Factor], sheet: pd.DataFrame, folds: Sequence[Fold]) -> pd.DataFrame:
    """Out-of-fold predictions of a ridge logistic regression on these factors."""
    labels = sheet["label"].to_numpy(dtype=str)
    parts = []
    for fold in folds:
        matrix = np.hstack([encode(factor, fold.train) for factor in factors])
        model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(
            matrix[fold.train], labels[fold.train]
        )
        probabilities = dict(
            zip(probability_columns(model.classes_), model.predict_proba(matrix[fold.test]).T, strict=True)
        )
        tested = sheet.iloc[fold.test][["sample", "group", "label"]]
        parts.append(
            tested.assign(repeat=fold.repeat, predicted=model.predict(matrix[fold.test]), **probabilities)
        )
    return pd.concat(parts, ignore_index=True)


def encode(factor: Factor, train: np.ndarray) -> np.ndarray:
    """All rows as numbers, by an encoding fitted on the training rows."""
    if factor.numeric:
        # Depths and concentrations span orders of magnitude.
        column = np.arcsinh(factor.values.to_numpy(dtype=float))[:, None]
        encoder = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    else:
        column = factor.values.fillna("").to_numpy(dtype=str)[:, None]
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=MOST_LEVELS)
    return encoder.fit(column[train]).transform(column)


def majority_scores(sheet: pd.DataFrame) -> dict[str, float]:
    shares = sheet.drop_duplicates("sample")["label"].value_counts(normalize=True)
    return {"auroc": 0.5, "balanced_accuracy": 1 / len(shares), "accuracy": shares.max()}


def check_baselines(model: str, scores: pd.DataFrame, against: pd.DataFrame) -> Finding:
    """`scores` is indexed by predictor, and `against` holds the model's differences from each baseline."""
    own = scores.loc[model]
    message = (
        f"{model} has an AUROC of {with_interval(*own[['auroc', 'ci_low', 'ci_high']])} and an accuracy of "
        f"{own['accuracy']:.2f}. Always naming the majority class gives 0.50 and {scores.loc[MAJORITY, 'accuracy']:.2f}."
    )
    if aurocs := [f"{name} {scores.loc[name, 'auroc']:.2f}" for name in against["second"]]:
        message += f" Other baselines' AUROC: {', '.join(aurocs)}."
    rivals = [] if own["ci_low"] > 0.5 else ["chance"]
    # Failing to beat a baseline that is itself at chance adds nothing to that.
    rivals += [name for name in against["second"][against["ci_low"] <= 0] if scores.loc[name, "ci_low"] > 0.5]
    if rivals:
        message += f" It is not clearly better than {', or '.join(rivals)}."
    return Finding("baselines", caution_if(bool(rivals)), message)
