"""Naive Bayes: over categories and one-hot features for genotypes, and Gaussian for numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB

from bloodmark.models.base import MatrixClassifier, require_choice, require_range
from bloodmark.models.genotype_classifier import GenotypeClassifier
from bloodmark.models.genotype_encodings import ENCODINGS, Levels
from bloodmark.models.priors import Priors, class_priors
from bloodmark.models.registry import Context

LEAST_ALPHA = 1e-9


@dataclass
class LevelBayes:
    intercept: np.ndarray
    evidence: np.ndarray  # levels x classes
    importance: np.ndarray

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(self.intercept + self.evidence[rows].sum(axis=1), axis=1)


def count_levels(
    alpha: float, levels: Levels, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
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


class GenotypeBayes(GenotypeClassifier):
    def __init__(self, encoding: str = "carrier", alpha: float = 1.0, priors: Priors = "balanced"):
        self.encoding = encoding
        self.alpha = alpha
        self.priors = priors

    def check_parameters(self) -> None:
        require_choice("encoding", self.encoding, ENCODINGS)
        require_range("alpha", self.alpha, LEAST_ALPHA)

    def encodings(self) -> list[str]:
        return [self.encoding]

    def fit_voter(
        self, levels: Levels, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
    ) -> LevelBayes:
        return count_levels(self.alpha, levels, rows, classes, priors)


class NumericBayes(MatrixClassifier, BaseEstimator):
    """The default smoothing is far above scikit-learn's, whose 1e-9 lets one constant feature decide."""

    def __init__(self, var_smoothing: float = 0.01, priors: Priors = "balanced"):
        self.var_smoothing = var_smoothing
        self.priors = priors

    def check_parameters(self) -> None:
        require_range("var_smoothing", self.var_smoothing, 0)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, classes = self._training_data(X, y, dtype=np.float64)
        priors = class_priors(self.priors, self.classes_, np.bincount(classes))
        self.bayes_ = GaussianNB(priors=priors, var_smoothing=self.var_smoothing).fit(X, classes)
        self.bayes_.var_ = np.maximum(self.bayes_.var_, np.finfo(float).eps)
        self.feature_importances_ = np.ptp(self.bayes_.theta_, axis=0) / np.sqrt(
            self.bayes_.var_.mean(axis=0)
        )
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self._new_data(X, dtype=np.float64)
        return self.bayes_.predict_proba(X)


def build(context: Context) -> GenotypeBayes | NumericBayes:
    return GenotypeBayes() if context.takes == "genotypes" else NumericBayes()
