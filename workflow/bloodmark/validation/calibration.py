"""Logistic calibration: the regression of what happened on the log odds that a model gave it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from bloodmark.validation.scoring import Scores, ratio

# Trees and forests give probabilities of exactly 0 and 1, whose log odds would be infinite.
LEAST_PROBABILITY = 1e-6
MAX_STEPS = 100
NAMES = ("calibration_slope", "calibration_intercept")


class LogisticFit(NamedTuple):
    """The last coefficient is the one of interest."""

    predictors: np.ndarray
    coefficients: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray  # of each row's outcome

    def standard_error(self, weights: np.ndarray) -> float:
        information = self.predictors.T * (weights * self.variances) @ self.predictors
        return float(np.sqrt(np.linalg.pinv(information)[-1, -1]))

    def reweighted(self, weights: np.ndarray) -> np.ndarray:
        """The coefficient under each row of `weights`, by one Newton step, since full refits would be slow."""
        size = len(self.coefficients)
        products = np.einsum("i,ij,ik->ijk", self.variances, self.predictors, self.predictors)
        information = (weights @ products.reshape(-1, size * size)).reshape(-1, size, size)
        gradients = (weights - 1) @ (self.predictors * self.residuals[:, None])
        # A resample may hold one distinct score alone.
        steps = np.linalg.solve(information + 1e-12 * np.eye(size), gradients[:, :, None])
        return self.coefficients[-1] + steps[:, -1, 0]


def log_odds(probability: np.ndarray) -> np.ndarray:
    return logit(np.clip(probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def fit_logistic(
    truth: np.ndarray, predictors: np.ndarray, offset: np.ndarray | float = 0, firth: bool = False
) -> LogisticFit:
    """By Newton's method, halving any step that loses likelihood. `firth` adds Firth's penalty."""

    def at(coefficients: np.ndarray) -> tuple[float, LogisticFit, np.ndarray]:
        linear = predictors @ coefficients + offset
        fitted = expit(linear)
        variances, residuals = fitted * expit(-linear), truth - fitted
        information = predictors.T * variances @ predictors + 1e-12 * np.eye(len(coefficients))
        likelihood, inverse = linear @ truth - np.logaddexp(0, linear).sum(), np.linalg.inv(information)
        if firth:
            likelihood += np.linalg.slogdet(information)[1] / 2
            residuals += variances * (predictors @ inverse * predictors).sum(axis=1) * (0.5 - fitted)
        fit = LogisticFit(predictors, coefficients, residuals, variances)
        return likelihood, fit, inverse @ (residuals @ predictors)

    best, fit, step = at(np.zeros(predictors.shape[1]))
    for _ in range(MAX_STEPS):
        if np.abs(step).max() < 1e-7:
            break
        tried = at(fit.coefficients + step)
        best, fit, step = tried if tried[0] >= best - 1e-10 else (best, fit, step / 2)
    return fit


def calibration_fits(truth: np.ndarray, probability: np.ndarray) -> dict[str, LogisticFit]:
    """Those of `NAMES` that exist. The intercept is fitted with the slope held at 1."""
    if truth.all() or not truth.any():
        return {}
    stated, ones = log_odds(probability), np.ones((len(truth), 1))
    fits = {"calibration_intercept": fit_logistic(truth, ones, stated)}
    if np.ptp(stated) > 1e-6:
        # Without overlap the likeliest slope is infinite.
        apart = stated[truth].min() >= stated[~truth].max() or stated[truth].max() <= stated[~truth].min()
        fits["calibration_slope"] = fit_logistic(truth, np.c_[ones, stated - stated.mean()], firth=apart)
    return fits


def calibration_scores(truth: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> Scores:
    fits, undefined = calibration_fits(truth, probability), np.full(len(weights), np.nan)
    brier = ratio(weights @ (probability - truth) ** 2, weights.sum(axis=1))
    return {"brier": brier} | {
        name: fits[name].reweighted(weights) if name in fits else undefined for name in NAMES
    }
