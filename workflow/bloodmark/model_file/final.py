"""A model as it is saved, with what is known of its training samples, and its test on other samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.model_file.description import Expected
from bloodmark.model_file.locking import describe_assay, locked
from bloodmark.model_file.out_of_distribution import TrainingProfile, describe_training, key_ranges
from bloodmark.validation.cross_validation import fit_tuned
from bloodmark.validation.fold_loop import all_rows
from bloodmark.validation.held_out import HeldOut
from bloodmark.validation.inner_predictions import inner_predictions, with_cutoffs
from bloodmark.validation.learner import FittedModel, Learner, unlabelled
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.recalibration import log_probabilities


def fit_for_use(learner: Learner, data: Dataset) -> tuple[FittedModel, TrainingProfile, Expected | None]:
    fold = all_rows(learner, data)
    model = fit_tuned(fold)
    inner = inner_predictions(fold, model)
    data = fold.data
    del fold  # its matrix is as large as the one that the profile is about to make
    model = locked(model) if learner.spec.model.traits.locked else model
    training = (
        describe_assay(model, data)
        if learner.spec.model.traits.locked
        else describe_training(learner.spec, data)
    )
    training = replace(training, key_ranges=key_ranges(model.importances(), data))
    if inner.empty:
        return model, training, None
    scores = Scorer(model.outcome, learner.spec.seed).values(inner.assign(repeat=1))
    expected = Expected(
        scores={name: value for name, value in scores.items() if np.isfinite(value)},
        typical=typical_scores(inner, model.outcome.columns),
    )
    return with_cutoffs(model, inner), training, expected


def typical_scores(predictions: pd.DataFrame, columns: list[str]) -> dict[str, list[float]]:
    return {
        label: np.median(log_probabilities(rows[columns].to_numpy(dtype=float)), axis=0).tolist()
        for label, rows in predictions.groupby("label")
    }


def apply_model(model: FittedModel, training: TrainingProfile, data: Dataset) -> HeldOut:
    """A row of predictions for each sample, in the order of `data`."""
    hidden = unlabelled(data)
    rows = pd.DataFrame({"distance": training.distances(hidden), "broken": False})
    for broken in training.broken_features(data).values():
        rows["broken"] |= broken
    distance, broken = rows.groupby(pd.factorize(data.samples)[0]).mean().to_numpy().T
    predictions = model.predict(data, repeat=1)
    predictions = predictions.assign(distance=distance, unlike_training=(distance > 1) | (broken > 0))
    shifts = training.shifts(hidden).rename_axis("feature").reset_index(name="shift")
    importances = model.importances().groupby(level=0).sum()
    return HeldOut(predictions, shifts.assign(importance=shifts["feature"].map(importances).fillna(0.0)))
