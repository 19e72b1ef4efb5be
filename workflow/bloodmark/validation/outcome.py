"""What an analysis predicts, and all that follows from it: prediction columns, scores, strata and chance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from bloodmark.validation.scoring import METRICS, Scores, weighted_scores
from bloodmark.validation.splits import groups_by_labels


@dataclass(frozen=True)
class Outcome:
    """One of several classes."""

    classes: list[str]
    positive: str | None = None

    metrics: ClassVar[tuple[str, ...]] = METRICS
    main_metric: ClassVar[str] = "auroc"
    chance: ClassVar[float] = 0.5

    @property
    def columns(self) -> list[str]:
        """Those that a prediction has beside `predicted`."""
        return [f"p_{label}" for label in self.classes]

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def scored_classes(self) -> list[str]:
        """The classes that are each set against the rest."""
        return [self.positive] if self.binary and self.positive else self.classes

    @property
    def task(self) -> str:
        """What a model is to distinguish."""
        *others, last = sorted(self.classes, key=lambda label: label != self.positive)
        return f"{others[0]} from {last}" if self.binary else f"{', '.join(others)} and {last}"

    def decide(
        self, probabilities: np.ndarray, threshold: float | None = None, shares: np.ndarray | None = None
    ) -> np.ndarray:
        """By the threshold; else the likeliest class, or the one that most exceeds its share of `shares`."""
        classes = np.asarray(self.classes)
        if threshold is None:
            return classes[(probabilities if shares is None else probabilities / shares).argmax(axis=1)]
        column = self.classes.index(self.positive or self.classes[1])
        return classes[np.where(probabilities[:, column] >= threshold, column, 1 - column)]

    def scores(self, predictions: pd.DataFrame, weights: np.ndarray, within_folds: bool = False) -> Scores:
        """Every score of these rows, once for each row of `weights`."""
        labels, predicted = (predictions[name].to_numpy(dtype=str) for name in ("label", "predicted"))
        probabilities = predictions[self.columns].to_numpy(dtype=float)
        folds = predictions["fold"].to_numpy() if within_folds else None
        return weighted_scores(labels, probabilities, predicted, self.classes, self.positive, weights, folds)

    def metric(
        self,
        name: str,
        labels: np.ndarray,
        probabilities: np.ndarray,
        threshold: float | None = None,
        shares: np.ndarray | None = None,
        folds: np.ndarray | None = None,
    ) -> float:
        """One score; `f1` is the positive class's wherever one is named."""
        predicted, weights = self.decide(probabilities, threshold, shares), np.ones((1, len(labels)))
        scores = weighted_scores(
            labels, probabilities, predicted, self.classes, self.positive, weights, folds
        )
        return float(scores[f"f1[{self.positive}]" if name == "f1" and self.positive else name][0])

    def strata(self, labels: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
        """The groups, numbered from 0, that are resampled together."""
        return groups_by_labels(labels, groups)

    def smallest_stratum(self, predictions: pd.DataFrame) -> int:
        return predictions.groupby("label")["group"].nunique().min()

    def subjects_behind(self, name: str, labels: np.ndarray, groups: np.ndarray) -> int:
        """Sensitivity rests on one class's subjects alone, and specificity on the others'."""
        base, _, label = name.removesuffix("]").partition("[")
        of = label or (self.positive if self.binary else None)
        if base in ("sensitivity", "specificity") and of:
            groups = groups[(labels == of) == (base == "sensitivity")]
        return len(np.unique(groups))

    def is_defined(self, name: str, labels: np.ndarray) -> bool:
        """Among samples of one class, these would be perfect, or zero, whatever the model."""
        return not name.startswith(("auprc", "precision", "f1")) or bool((labels != labels[0]).any())

    def per_subject(self, predictions: pd.DataFrame, shares: np.ndarray | None = None) -> pd.DataFrame:
        """One prediction for each model, subject and label, from its mean probabilities."""
        keys = ["model", "repeat", "fold", "group", "subject", "label"]
        pooled = predictions.groupby(keys, as_index=False, sort=False)[self.columns].mean()
        return pooled.assign(predicted=self.decide(pooled[self.columns].to_numpy(), shares=shares))
