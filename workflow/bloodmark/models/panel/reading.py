"""From an assay's measurements to its markers' standardised levels."""

from copy import copy
from typing import Any, Self

import numpy as np

from bloodmark.errors import InputError
from bloodmark.matrices import highest, medians, moments
from bloodmark.storable import stored

NORMALISERS, ABUNDANT = 3, 100
LIMIT = 2.5  # standard deviations, beyond which a level counts as no more extreme


def stable_features(levels: np.ndarray) -> np.ndarray:
    """Of the abundant features that most samples have, those that best follow a sample's overall level."""
    if levels.shape[1] < 2:
        raise InputError("A panel needs at least two features: a marker, and a normaliser to divide it by.")
    count = min(NORMALISERS, max(1, levels.shape[1] // 3))
    detected = np.where(np.isfinite(levels), levels, np.nan)
    seen, mean, _ = moments(detected)
    everywhere = np.flatnonzero(seen >= np.sort(seen)[-count])
    candidates = everywhere[highest(mean[everywhere], ABUNDANT)]
    centred = detected[:, candidates] - mean[candidates]
    instability = moments(centred - medians(centred.T)[:, None])[2]
    return np.sort(candidates[np.argsort(instability, kind="stable")[:count]])


@stored("assay_reading", "markers normalisers offsets low high centre spread")
class Reading:
    """A marker's level is its value less the mean of the normalisers', held between `low` and `high`.

    Values are on a log2 scale wherever there are normalisers, and minus infinity if undetected.
    No label is used.
    """

    def __init__(self, X: np.ndarray, relative: bool) -> None:
        self.normalisers = stable_features(X) if relative else np.arange(0)
        self.markers = np.setdiff1d(np.arange(X.shape[1]), self.normalisers)
        self.offsets = usual_offsets(X[:, self.normalisers])
        levels = self.levels(X)
        detected = np.where(np.isfinite(levels), levels, np.nan)
        least, most = (np.nan_to_num(reduce(detected)) for reduce in (np.fmin.reduce, np.fmax.reduce))
        _, mean, variance = moments(np.maximum(levels, least))
        reach = LIMIT * np.sqrt(variance)
        # A rare allele is no outlier.
        reach[~(detected % 1 > 0).any(axis=0) & (most - least <= 2)] = np.inf
        self.low, self.high = np.fmax(least, mean - reach), np.fmin(most, mean + reach)
        _, mean, variance = moments(levels.clip(self.low, self.high))
        self.centre, self.spread = np.nan_to_num(mean), np.where(variance > 1e-12, np.sqrt(variance), 1)

    def reference(self, X: np.ndarray) -> np.ndarray:
        """The normalisers' mean. One that is undetected or missing is taken at its usual distance from the others."""
        if not len(self.normalisers):
            return np.zeros(len(X))
        values = X[:, self.normalisers] - self.offsets
        known = np.isfinite(values)
        total, count = np.where(known, values, 0).sum(axis=1), known.sum(axis=1)
        return np.divide(total, count, out=np.full(len(X), np.nan), where=count > 0)

    def levels(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.markers] - self.reference(X)[:, None].astype(X.dtype)

    def standardised(self, X: np.ndarray) -> np.ndarray:
        """A missing marker gets the training mean."""
        return np.nan_to_num((self.levels(X).clip(self.low, self.high) - self.centre) / self.spread)

    def with_values(self, **values: Any) -> Self:
        other = copy(self)
        vars(other).update(values)
        return other

    def of_markers(self, chosen: np.ndarray) -> Self:
        return self.with_values(
            **{name: getattr(self, name)[chosen] for name in ("markers", "low", "high", "centre", "spread")}
        )


def usual_offsets(normalisers: np.ndarray) -> np.ndarray:
    """Each normaliser's mean, less the mean of them all."""
    means = np.nan_to_num(moments(np.where(np.isfinite(normalisers), normalisers, np.nan))[1]).astype(float)
    return means - means.mean() if len(means) else means
