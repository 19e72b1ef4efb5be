"""The fewest features that keep the score: chosen inside each training fold, and scored outside it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_sample_weight

from bloodmark.biomarkers.ranking import share_of_folds
from bloodmark.matrices import chunks, highest, moments
from bloodmark.models.base import Classifier
from bloodmark.models.logistic import RidgeLogistic
from bloodmark.models.splitting import grouped_folds
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import fit_model, run_folds
from bloodmark.validation.learner import FittedModel, Learner
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import Fold

SIZES = (200, 100, 50, 30, 20, 15, 10, 8, 6, 5, 4, 3, 2, 1)
TOLERANCE = 0.01  # of inner AUROC
INNER_FOLDS = 5
MAX_FOLDS = 25


def ridge_panels(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """Recursive elimination by ridge weights. For each size: the columns, best first, and scores for `new`."""
    targets = np.eye(y.max() + 1)[y] - 1 / (y.max() + 1)
    weights = compute_sample_weight("balanced", y) / len(y)
    _, mean, variance = moments(X)
    scale = np.sqrt(np.where(variance > 0, variance, 1))
    weighted = targets * weights[:, None]
    cross = sum(X[rows].T @ weighted[rows] for rows in chunks(*X.shape)) / scale[:, None]
    columns = highest(np.linalg.norm(cross, axis=1), SIZES[0])
    known, unseen = ((values[:, columns] - mean[columns]) / scale[columns] for values in (X, new))
    centre = weights @ known
    known, unseen = known - centre, unseen - centre
    # A penalty as large as each feature's variance keeps the weights steady in small cohorts.
    penalised = (known.T * weights) @ known + np.eye(len(columns))
    alive, panels = np.arange(len(columns)), {}
    for size in dict.fromkeys(min(size, len(columns)) for size in SIZES):
        alive = alive[:size]
        solved = np.linalg.solve(penalised[np.ix_(alive, alive)], cross[columns[alive]])
        scores = unseen[:, alive] @ solved
        alive = alive[np.argsort(-np.linalg.norm(solved, axis=1), kind="stable")]
        panels[size] = columns[alive], scores
    return panels


class PanelLogistic(Classifier):
    """Ridge logistic regression on the smallest panel whose inner AUROC is within 0.01 of the best size's."""

    random_state: int = 0

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X, codes = self._training_data(X, y)
        panels = ridge_panels(X, codes, X[:0])
        folds = grouped_folds(codes, groups, INNER_FOLDS, self.random_state)
        inner = [ridge_panels(X[train], codes[train], X[test]) for train, test in folds]
        self.inner_auroc_ = {}
        for size in panels if folds else ():
            truth = np.concatenate([y[test] for _, test in folds])
            scores = np.concatenate([part[size][1] for part in inner])
            self.inner_auroc_[size] = Outcome(self.classes_.tolist()).metric("auroc", truth, scores)
        enough = max(self.inner_auroc_.values(), default=0) - TOLERANCE
        size = min(
            (size for size, auroc in self.inner_auroc_.items() if auroc >= enough), default=max(panels)
        )
        self.columns_ = panels[size][0]
        self.logistic_ = RidgeLogistic().fit(X[:, self.columns_], y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.logistic_.predict_proba(X[:, self.columns_])


@dataclass(frozen=True)
class SmallestPanel:
    members: pd.DataFrame  # feature, share_of_folds
    inner_auroc: dict[int, float]  # by size, in all training samples
    fold_sizes: list[int]
    predictions: pd.DataFrame
    test_predictions: pd.DataFrame | None


def affordable(folds: list[Fold], rows: int) -> list[Fold]:
    """The first repeats. Where one repeat is too many, as when leaving one out, its test sets are pooled."""
    first = [fold for fold in folds if fold.repeat == 1]
    if len(first) <= MAX_FOLDS:
        return [fold for fold in folds if fold.repeat <= MAX_FOLDS // len(first)]
    tests = [np.concatenate([fold.test for fold in first[start::MAX_FOLDS]]) for start in range(MAX_FOLDS)]
    return [
        Fold(1, number, np.setdiff1d(np.arange(rows), test), test) for number, test in enumerate(tests, 1)
    ]


class PanelLearner(Learner):
    def estimator(self, **params: Any) -> Classifier:
        return PanelLogistic(self.spec.seed)


def members_of(model: FittedModel) -> list[str]:
    return model.names()[model.estimator.columns_].tolist()


def smallest_panel(cohort: Cohort, spec: ModelSpec) -> SmallestPanel:
    data = cohort.data
    learner = PanelLearner(spec.model_copy(update={"kind": data.kind}))
    folds = affordable(cohort.folds, len(data))
    if any(len(set(data.column("label")[fold.train])) < len(cohort.outcome.classes) for fold in folds):
        folds = cohort.folds
    panels, predictions = [], []
    for predicted, model in run_folds(learner, data, folds):
        panels.append(members_of(model))
        predictions.append(predicted)
    final = fit_model(learner, data)
    members = members_of(final)
    return SmallestPanel(
        pd.DataFrame({"feature": members, "share_of_folds": share_of_folds(members, panels)}),
        final.estimator.inner_auroc_,
        [len(panel) for panel in panels],
        pd.concat(predictions, ignore_index=True),
        None if cohort.held_out is None else final.predict(cohort.held_out, repeat=1),
    )
