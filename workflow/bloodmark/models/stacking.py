"""Blending several models' out-of-fold scores into calibrated probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

# The shape of a gamma prior on the sum of the members' weights. It keeps every weight above zero, so chance
# cannot invert a ranking, and keeps the weights near their priors until enough subjects say otherwise.
PRIOR_SHAPE = 4


class Blend(NamedTuple):
    """Log odds under equal class priors are `offsets` plus the members' scores times `slopes`."""

    slopes: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray  # the slopes for scores of unit spread

    def probabilities(
        self, scores: np.ndarray, rows: np.ndarray, count: int, log_priors: np.ndarray
    ) -> np.ndarray:
        """Of `count` rows, from the members' scores of those at `rows`. The others get NaN."""
        result = np.full((count, scores.shape[2]), np.nan)
        result[rows] = softmax(np.tensordot(self.slopes, scores, 1) + self.offsets + log_priors, axis=1)
        return result


def fit_blend(
    scores: np.ndarray, codes: np.ndarray, groups: np.ndarray, held_out: bool, priors: np.ndarray
) -> Blend:
    """A logistic regression on `scores` (members x rows x classes) in which each subject counts once.

    Scores that were not `held_out` only give the scale, and the weights stay in proportion to `priors`.
    """
    members, _, classes = scores.shape
    subjects = np.unique(groups, return_inverse=True)[1]
    share = 1 / np.bincount(subjects * classes + codes)[subjects * classes + codes]
    share /= np.bincount(codes, share)[codes]
    share /= share.sum()
    evidence = held_out * share / (np.bincount(subjects, share) ** 2).sum()

    scores = scores - scores.mean(axis=2, keepdims=True)
    centres = share @ scores
    scores -= centres[:, None]
    spreads = np.sqrt((share @ scores**2).mean(axis=1))
    scales = np.divide(1, spreads, out=np.zeros(members), where=spreads > 1e-9)
    scores *= scales[:, None, None]
    truth, priors = np.eye(classes)[codes], priors / priors.sum()

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = np.exp(point[:members]), point[members:]
        logs = log_softmax(np.tensordot(weights, scores, 1) + offsets, axis=1)
        residuals = evidence[:, None] * (np.exp(logs) - truth)
        prior = PRIOR_SHAPE * (weights - priors * point[:members]).sum() + offsets @ offsets / 2
        by_weight = weights * np.tensordot(scores, residuals, 2) + PRIOR_SHAPE * (weights - priors)
        return prior - evidence @ (logs * truth).sum(axis=1), np.r_[
            by_weight, residuals.sum(axis=0) + offsets
        ]

    start = np.r_[np.log(priors), np.zeros(classes)]
    point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-15, 5)] * len(start)).x
    weights = np.exp(point[:members])
    return Blend(weights * scales, point[members:] - (weights * scales) @ centres, weights)
