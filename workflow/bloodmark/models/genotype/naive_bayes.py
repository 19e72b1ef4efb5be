"""Naive Bayes: over categories and one-hot features, for genotypes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from bloodmark.models.base import require_choice, require_range
from bloodmark.models.genotype.classifier import STORED_ATTRIBUTES, GenotypeClassifier
from bloodmark.models.genotype.encodings import ENCODINGS, Encoding
from bloodmark.models.naive_bayes import NumericBayes
from bloodmark.models.registry import Context
from bloodmark.storable import stored

MIN_ALPHA = 1e-9


@stored("level_bayes", "intercept evidence importance")
@dataclass
class LevelBayes:
    intercept: np.ndarray
    evidence: np.ndarray  # levels x classes
    importance: np.ndarray

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(self.intercept + self.evidence[rows].sum(axis=1), axis=1)

    def branch(self, levels: Encoding) -> None:
        """It is no tree."""


def count_levels(
    alpha: float, levels: Encoding, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
) -> LevelBayes:
    """An untyped variable is no evidence, nor is a level that training did not hold."""
    width, untyped = levels.starts[-1], levels.starts[:-1]
    counts = np.bincount((rows * len(priors) + classes[:, None]).ravel(), minlength=width * len(priors))
    counts = counts.reshape(width, len(priors))
    used = np.setdiff1d(np.flatnonzero(counts.any(axis=1)), [0, *untyped], assume_unique=True)
    variables = np.searchsorted(untyped, used, side="right") - 1
    categorical = levels.categorical[variables, None]
    outcomes = np.where(categorical, np.bincount(variables)[variables, None], 2)
    typed = np.bincount(classes) - counts[untyped]
    shares = (counts[used] + alpha) / (typed[variables] + alpha * outcomes)
    # A one-hot feature also speaks by its absence: assume all absent, and correct for those present.
    absent = np.log1p(-np.where(categorical, 0, shares))
    evidence, importance = np.zeros(counts.shape), np.zeros(width)
    evidence[used] = np.log(shares) - absent
    np.subtract.at(evidence, untyped[variables], absent)
    importance[used] = np.ptp(shares, axis=1) * np.ptp(evidence[used], axis=1)
    return LevelBayes(np.log(priors) + absent.sum(axis=0), evidence, importance)


@stored("genotype_bayes", STORED_ATTRIBUTES)
class GenotypeBayes(GenotypeClassifier):
    encoding: str = "carrier"
    alpha: float = 1.0

    def check_parameters(self) -> None:
        require_choice("encoding", self.encoding, ENCODINGS)
        require_range("alpha", self.alpha, MIN_ALPHA)

    def encodings(self) -> list[str]:
        return [self.encoding]

    def fit_voter(
        self, levels: Encoding, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
    ) -> LevelBayes:
        return count_levels(self.alpha, levels, rows, classes, priors)


def build(context: Context) -> GenotypeBayes | NumericBayes:
    return GenotypeBayes() if context.input_type == "genotypes" else NumericBayes()
