"""Choosing a model's parameters and threshold by cross-validation inside its training rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.models.base import require_range
from bloodmark.models.scoring import metric
from bloodmark.models.splitting import Split, grouped_folds

if TYPE_CHECKING:
    from bloodmark.models.recipe import Recipe

# No threshold changes an area, so each is stood in for by the measure of a point on its curve.
POINT_OBJECTIVES = {"auroc": "balanced_accuracy", "auprc": "f1"}


@dataclass(frozen=True)
class Tuned:
    params: dict[str, Any]
    threshold: float | None  # the positive class is called from this probability up
    scores: list[dict[str, Any]]  # each candidate's parameters and inner score


def tune(recipe: Recipe, data: Dataset) -> Tuned:
    """Score each candidate on its pooled inner predictions. Of equals, the lower Brier score wins.

    Where a class is a single subject no inner folds exist, and the first value of each parameter is used.
    """
    model, labels = recipe.model, data.column("label")
    classes = np.unique(labels)
    candidates = [dict(zip(model.grid, values, strict=True)) for values in product(*model.grid.values())]
    strata = data.column("stratum")
    folds = grouped_folds(
        labels, data.column("group"), model.inner_folds, recipe.seed, strata if any(strata) else None
    )
    if not folds:
        return Tuned(candidates[0], None, [])
    labels = np.concatenate([labels[test] for _, test in folds])
    pooled = np.concatenate([predict_grid(recipe, data, fold, candidates) for fold in folds], axis=1)
    scores = [judge(recipe, labels, probabilities, classes) for probabilities in pooled]
    brier = ((pooled - (labels[:, None] == classes)) ** 2).sum(axis=2).mean(axis=1)
    best = np.lexsort((brier, -np.round([score["score"] for score in scores], 12)))[0]
    table = [{"params": params, **score} for params, score in zip(candidates, scores, strict=True)]
    return Tuned(candidates[best], scores[best].get("threshold"), table)


def predict_grid(recipe: Recipe, data: Dataset, fold: Split, candidates: list[dict[str, Any]]) -> np.ndarray:
    """Candidates x test rows x classes, from one fit of the preprocessing."""
    train, test = map(data.take, fold)
    preparation = recipe.preparation()
    fit = partial(recipe.fit_classifier, preparation.fit_transform(train), train, preparation)
    unseen = preparation.transform(test)
    predicted = dict(predict_candidates(recipe, fit, unseen, candidates))
    return np.stack([predicted[index] for index in range(len(candidates))])


def predict_candidates(
    recipe: Recipe, fit: Callable[..., Any], unseen: Any, candidates: list[dict[str, Any]]
) -> Iterator[tuple[int, np.ndarray]]:
    """An ensemble that names its `size_parameter` is fitted at the largest size and `truncated`."""
    size = getattr(recipe.classifier()[-1], "size_parameter", None)
    if size not in recipe.model.grid:
        for index, params in enumerate(candidates):
            yield index, fit(**params).predict_proba(unseen)
        return
    for value in recipe.model.grid[size]:
        require_range(size, value, 1, whole=True)
    largest = [{**params, size: max(recipe.model.grid[size])} for params in candidates]
    for first, params in enumerate(largest):
        if largest.index(params) < first:
            continue
        pipeline = fit(**params)
        name, ensemble = pipeline.steps[-1]
        for index, candidate in enumerate(candidates):
            if largest[index] == params:
                pipeline.steps[-1] = (name, ensemble.truncated(candidate[size]))
                yield index, pipeline.predict_proba(unseen)


def judge(
    recipe: Recipe, labels: np.ndarray, probabilities: np.ndarray, classes: np.ndarray
) -> dict[str, float]:
    objective, names = recipe.model.objective, classes.tolist()
    if not recipe.model.tune_threshold:
        return {"score": float(metric(objective, labels, probabilities, names, recipe.positive))}
    positive = names.index(recipe.positive)
    risk = probabilities[:, positive]
    threshold = best_threshold(labels == recipe.positive, risk, POINT_OBJECTIVES.get(objective, objective))
    predicted = classes[np.where(risk >= threshold, positive, 1 - positive)]
    score = metric(objective, labels, probabilities, names, recipe.positive, predicted)
    return {"score": float(score), "threshold": threshold}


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
