"""Choosing a model's parameters and threshold by cross-validation inside its training rows."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.settings.models import ModelSettings
from bloodmark.validation.fold_loop import PreparedFold, prepared_folds
from bloodmark.validation.learner import Learner
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import inner_folds

# No threshold changes an area, so each is stood in for by the measure of a point on its curve.
POINT_OBJECTIVES = {"auroc": "balanced_accuracy", "auprc": "f1"}


class Tuned(NamedTuple):
    params: dict[str, Any]
    threshold: float | None
    inner_scores: list[dict[str, Any]]  # each candidate's parameters and score


def tune(learner: Learner, data: Dataset) -> Tuned:
    """Score each candidate on its pooled inner predictions. Of equals, the lower Brier score wins.

    Where a class is a single subject no inner folds exist, and the first value of each parameter is used.
    """
    model, labels = learner.spec.model, data.column("label")
    outcome = Outcome(np.unique(labels).tolist(), learner.spec.positive)
    candidates = [dict(zip(model.grid, values, strict=True)) for values in product(*model.grid.values())]
    folds = inner_folds(data, model.inner_folds, learner.spec.seed)
    if not folds:
        return Tuned(candidates[0], None, [])
    labels = np.concatenate([labels[fold.test] for fold in folds])
    pooled = np.hstack([predict_grid(fold, candidates) for fold in prepared_folds(learner, data, folds)])
    scores = [
        judge(model, outcome, labels, probabilities, learner.call_shares(labels, **params))
        for params, probabilities in zip(candidates, pooled, strict=True)
    ]
    brier = ((pooled - (labels[:, None] == outcome.classes)) ** 2).sum(axis=2).mean(axis=1)
    best = np.lexsort((brier, -np.round([score["score"] for score in scores], 12)))[0]
    table = [{"params": params, **score} for params, score in zip(candidates, scores, strict=True)]
    return Tuned(candidates[best], scores[best].get("threshold"), table)


def predict_grid(fold: PreparedFold, candidates: list[dict[str, Any]]) -> np.ndarray:
    """Candidates x test rows x classes. An ensemble is fitted at its largest size, and truncated to the others."""
    size, grid = fold.learner.estimator().size_parameter, fold.learner.spec.model.grid
    if size is None or size not in grid:
        return np.stack([fold.fit(**params).classify(fold.test_matrix)[0] for params in candidates])
    fold.learner.check()
    largest = [params | {size: max(grid[size])} for params in candidates]
    predicted = {}
    for first, params in enumerate(largest):
        if first in predicted:
            continue
        model = fold.fit(**params)
        for index, candidate in enumerate(candidates):
            if largest[index] == params:
                smaller = replace(model, estimator=model.estimator.truncated(candidate[size]))
                predicted[index] = smaller.classify(fold.test_matrix)[0]
    return np.stack([predicted[index] for index in range(len(candidates))])


def judge(
    model: ModelSettings,
    outcome: Outcome,
    labels: np.ndarray,
    probabilities: np.ndarray,
    shares: np.ndarray | None,
) -> dict[str, float]:
    objective = model.objective
    if not model.tune_threshold:
        return {"score": outcome.metric(objective, labels, probabilities, shares=shares)}
    risk = probabilities[:, outcome.classes.index(str(outcome.positive))]
    threshold = best_threshold(labels == outcome.positive, risk, POINT_OBJECTIVES.get(objective, objective))
    return {"score": outcome.metric(objective, labels, probabilities, threshold), "threshold": threshold}


def best_threshold(is_positive: np.ndarray, risk: np.ndarray, objective: str) -> float:
    """The cut between two risks that maximises the objective; of equals, the one nearest 0.5."""
    levels = np.unique(risk)
    cuts = np.r_[0.5, (levels[:-1] + levels[1:]) / 2]
    positives, negatives = np.sort(risk[is_positive]), np.sort(risk[~is_positive])
    hits = len(positives) - np.searchsorted(positives, cuts)
    rejections = np.searchsorted(negatives, cuts)
    value = {
        "accuracy": (hits + rejections) / len(risk),
        "balanced_accuracy": (hits / len(positives) + rejections / len(negatives)) / 2,
        "f1": 2 * hits / (hits + len(positives) + len(negatives) - rejections),
    }[objective]
    return float(cuts[np.lexsort((np.abs(cuts - 0.5), -value.round(12)))[0]])
