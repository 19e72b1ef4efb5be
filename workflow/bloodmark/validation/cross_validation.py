"""Fitting a model with its tuning, in each fold or on all rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.validation.fold_loop import PreparedFold, all_rows, prepared_folds
from bloodmark.validation.inner_predictions import (
    INNER_FOLDS,
    SMALL_FOLD,
    inner_predictions,
    scores_itself,
    with_cutoffs,
)
from bloodmark.validation.learner import FittedModel, Learner
from bloodmark.validation.splits import Fold, inner_folds
from bloodmark.validation.tuning import tune

# A model without inner folds of its own is refitted for its cut-offs in one of so many repeats.
REFITTED_REPEATS = 5


class FoldResult(NamedTuple):
    predictions: pd.DataFrame
    model: FittedModel


def fit_tuned(fold: PreparedFold, labels: np.ndarray | None = None) -> FittedModel:
    """To the training rows' own labels, or to these."""
    if not fold.learner.spec.model.tuned:
        return fold.fit(labels)
    rows = fold.training_rows()
    # Sub-classes would give the true labels away.
    tuned = tune(fold.learner, rows if labels is None else rows.assign(label=labels, stratum=""))
    return replace(fold.fit(labels, **tuned.params), threshold=tuned.threshold, tuning=tuned._asdict())


def fit_model(learner: Learner, data: Dataset) -> FittedModel:
    return fit_tuned(all_rows(learner, data))


def sole_subject(fold: PreparedFold) -> str | None:
    """The one that a fold tests, where that is one of many."""
    tested = set(fold.data.design["group"].iloc[fold.fold.test])
    return tested.pop() if len(tested) == 1 and len(fold.fold.test) < SMALL_FOLD * len(fold.data) else None


def held_out_beside(subject: str, predictions: pd.DataFrame) -> pd.DataFrame:
    """The others of its fold. Their model never saw the subject, so a few fits serve every left-out one."""
    own = predictions["group"] == subject
    return predictions[predictions["fold"].isin(predictions["fold"][own]) & ~own]


def run_folds(
    learner: Learner, data: Dataset, folds: Iterable[Fold], cutoffs: bool = False
) -> Iterator[FoldResult]:
    """With `cutoffs`, the thresholds for 90% specificity are set too, from each fold's training rows."""
    in_thirds = cache(
        lambda: cross_validate(learner, data, inner_folds(data, INNER_FOLDS, learner.spec.seed))
    )
    for fold in prepared_folds(learner, data, folds):
        model = fit_tuned(fold)
        if cutoffs and not scores_itself(model) and (subject := sole_subject(fold)):
            model = with_cutoffs(model, held_out_beside(subject, in_thirds()))
        elif cutoffs and (scores_itself(model) or fold.fold.repeat % REFITTED_REPEATS == 1):
            model = with_cutoffs(model, inner_predictions(fold, model))
        yield FoldResult(fold.predict(model), model)


def cross_validate(learner: Learner, data: Dataset, folds: Iterable[Fold]) -> pd.DataFrame:
    return pd.concat([result.predictions for result in run_folds(learner, data, folds)], ignore_index=True)
