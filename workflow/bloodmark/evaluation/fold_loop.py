"""The one loop that fits on training rows and predicts the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline

from bloodmark.dataset import Dataset
from bloodmark.evaluation.metrics import probability_columns
from bloodmark.evaluation.splits import Fold
from bloodmark.models.recipe import FittedModel, Recipe

IDENTITY = ("subject", "group", "label")


class FoldResult(NamedTuple):
    predictions: pd.DataFrame
    model: FittedModel


def predict_samples(model: FittedModel, data: Dataset, **leading: object) -> pd.DataFrame:
    """One row a sample. Rows that are fragments of one sample are pooled."""
    unlabelled = data if data.sheet is None else replace(data, sheet=data.sheet.assign(label=""))
    probabilities, predicted = model.predict_both(unlabelled)
    sample_of_row, samples = pd.factorize(data.samples)
    first = np.unique(sample_of_row, return_index=True)[1]
    if len(samples) < len(data):
        probabilities = pd.DataFrame(probabilities).groupby(sample_of_row).mean().to_numpy()
        predicted = model.decide(probabilities)
    return pd.DataFrame(
        leading
        | {"sample": samples}
        | {name: data.column(name)[first] for name in IDENTITY}
        | {"predicted": predicted}
        | dict(zip(probability_columns(model.classes), probabilities.T, strict=True))
    )


def fit_models(recipe: Recipe, data: Dataset, trains: list[np.ndarray]) -> Iterator[FittedModel]:
    settings, estimator = recipe.model, recipe.classifier()[-1]
    plain = not (settings.grid or settings.tune_threshold or settings.select or settings.oversample)
    if plain and hasattr(estimator, "fit_folds"):
        for preparation, fitted in estimator.fit_folds(recipe, data, trains):
            yield FittedModel(recipe, preparation, Pipeline([("classify", fitted)]))
    else:
        yield from (recipe.fit(data.take(train)) for train in trains)


def run_folds(recipe: Recipe, data: Dataset, folds: Sequence[Fold]) -> Iterator[FoldResult]:
    for fold, model in zip(folds, fit_models(recipe, data, [fold.train for fold in folds]), strict=True):
        yield FoldResult(
            predict_samples(model, data.take(fold.test), repeat=fold.repeat, fold=fold.fold), model
        )


def predict_fold(recipe: Recipe, data: Dataset, fold: Fold) -> FoldResult:
    return next(run_folds(recipe, data, [fold]))


def cross_validate(recipe: Recipe, data: Dataset, folds: Sequence[Fold]) -> pd.DataFrame:
    return pd.concat([result.predictions for result in run_folds(recipe, data, folds)], ignore_index=True)
