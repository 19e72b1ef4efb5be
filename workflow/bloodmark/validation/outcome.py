"""What an analysis predicts, and all that follows from it: prediction columns, scores, strata and chance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from bloodmark.validation.calibration import NAMES as CALIBRATION_METRICS
from bloodmark.validation.calibration import calibration_fits, calibration_scores
from bloodmark.validation.scoring import (
    ACHIEVED_SPECIFICITY,
    METRICS,
    SENSITIVITY_AT_TARGET,
    Scores,
    cutoff_scores,
    known_mean,
    weighted_scores,
)
from bloodmark.validation.splits import groups_by_labels

# With a class's name, the column that holds the threshold for 90% specificity of the model that scored each row.
CUTOFF = "cutoff_"
Z_95 = float(ndtri(0.975))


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
        scores = weighted_scores(
            labels, probabilities, predicted, self.classes, self.positive, weights, folds
        )
        return scores | self.clinical_scores(predictions, labels, weights)

    def clinical_scores(self, predictions: pd.DataFrame, labels: np.ndarray, weights: np.ndarray) -> Scores:
        """Calibration, and the calls at any cut-offs. Several classes are averaged, but their Brier scores summed."""
        by_class = {}
        for label in self.scored_classes:
            truth, probability = labels == label, predictions[f"p_{label}"].to_numpy(dtype=float)
            by_class[label] = calibration_scores(truth, probability, weights)
            if CUTOFF + label in predictions:
                cutoffs = predictions[CUTOFF + label].to_numpy(dtype=float)
                by_class[label] |= cutoff_scores(truth, probability, cutoffs, weights)
        first, *others = classes = list(by_class.values())
        if not others:
            return first
        overall = {name: known_mean([scores[name] for scores in classes]) for name in first}
        overall["brier"] *= 1 if self.binary else len(classes)
        return overall | {
            f"{name}[{label}]": value for label, scores in by_class.items() for name, value in scores.items()
        }

    def limits(self, name: str) -> tuple[float, float]:
        """The least and the most that a score can be."""
        if name.startswith(CALIBRATION_METRICS):
            return -np.inf, np.inf
        return 0, 2 if name == "brier" and not self.binary else 1

    def least_interval(self, name: str, value: float, predictions: pd.DataFrame) -> tuple[float, float]:
        """Resampling a perfect score gives no width at all, so no less than this is claimed."""
        labels, groups = predictions["label"].to_numpy(dtype=str), pd.factorize(predictions["group"])[0]
        base, _, of = name.removesuffix("]").partition("[")
        if base == "brier":
            return value, value
        if base not in CALIBRATION_METRICS:
            return wilson_interval(value, self.subjects_behind(name, labels, groups))
        if not of and len(self.scored_classes) > 1:
            return value, value
        label = of or self.scored_classes[0]
        fit = calibration_fits(labels == label, predictions[f"p_{label}"].to_numpy(dtype=float)).get(base)
        # Wald's interval, with each subject counted once.
        half = Z_95 * fit.standard_error(1 / np.bincount(groups)[groups]) if fit else np.nan
        return value - half, value + half

    def to_pooling_scale(self, score: np.ndarray) -> np.ndarray:
        """The main score on a scale where its differences between studies are about normal."""
        return logit(score)

    def from_pooling_scale(self, pooled: np.ndarray) -> np.ndarray:
        return expit(pooled)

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
        if base in ("sensitivity", SENSITIVITY_AT_TARGET) and of:
            groups = groups[labels == of]
        elif base in ("specificity", ACHIEVED_SPECIFICITY) and of:
            groups = groups[labels != of]
        return len(np.unique(groups))

    def is_defined(self, name: str, labels: np.ndarray) -> bool:
        """Among samples of one class, these would be perfect, or zero, whatever the model."""
        return not name.startswith(("auprc", "precision", "f1")) or bool((labels != labels[0]).any())

    def per_subject(self, predictions: pd.DataFrame, shares: np.ndarray | None = None) -> pd.DataFrame:
        """One prediction for each model, subject and label, from its mean probabilities."""
        keys = ["model", "repeat", "fold", "group", "subject", "label"]
        pooled = predictions.groupby(keys, as_index=False, sort=False)[self.columns].mean()
        return pooled.assign(predicted=self.decide(pooled[self.columns].to_numpy(), shares=shares))


def wilson_interval(share: float, size: int) -> tuple[float, float]:
    spread = Z_95**2 / max(size, 1)
    centre, half = share + spread / 2, np.sqrt(spread * max(share * (1 - share), 0) + spread**2 / 4)
    return max(0, (centre - half) / (1 + spread)), min(1, (centre + half) / (1 + spread))


def without_cutoffs(predictions: pd.DataFrame) -> pd.DataFrame:
    """As users get them, with the probabilities last."""
    return predictions.drop(columns=[name for name in predictions if name.startswith(CUTOFF)])
