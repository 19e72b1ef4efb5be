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
from bloodmark.evaluation.audit.finding import Finding, joined
from bloodmark.evaluation.metrics import probability_columns
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import Fold, make_folds
from bloodmark.study.settings.analysis import ValidationSettings

MAJORITY = "majority class"
MOST_LEVELS = 200
MOST_REPEATS = 2


def baseline_inputs(verdicts: list[Verdict], haemolysis: Factor | None) -> dict[str, list[Factor]]:
    demographic = [v.factor for v in verdicts if v.factor.demographic]
    # A column that restates the label would score perfectly, and say nothing.
    others = [
        v.factor
        for v in verdicts
        if not (v.factor.technical or v.association.complete or v.factor.demographic)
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
            tested.assign(
                repeat=fold.repeat,
                fold=fold.fold,
                predicted=model.predict(matrix[fold.test]),
                **probabilities,
            )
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


def check_baselines(models: list[str], scores: pd.DataFrame, differences: pd.DataFrame) -> Finding:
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
            f"{'always naming the ' * (rival == MAJORITY)}{rival} ({aurocs[rival]:.2f})."
            for rival, names in outdone.items()
        ]
        return Finding("baselines", "caution", " ".join(sentences))
    rest = joined(f"{name} {auroc:.2f}" for name, auroc in aurocs.drop(models).items())
    own = joined(f"{model} {aurocs[model]:.2f}" for model in models)
    return Finding("baselines", "ok", f"The AUROC is: {own}. Without the measurements it is: {rest}.")
