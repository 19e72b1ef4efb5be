"""Odds ratios of features that are present or absent, by Firth's penalised logistic regression.

The penalty keeps the odds ratio finite for an allele that one class lacks.
"""

import numpy as np
from scipy.linalg import null_space, orth
from scipy.special import chdtrc, expit, ndtri

from bloodmark.differential.least_squares import estimable, times
from bloodmark.differential.linear import CONFIDENCE, Tests
from bloodmark.matrices import chunks

MAX_ROUNDS, MAX_HALVINGS = 200, 20
MAX_STEP = 5  # in log odds
CONVERGED = 1e-6


def odds_ratio_tests(values: np.ndarray, design: np.ndarray, contrasts: np.ndarray) -> Tests:
    """log2 odds ratios with Wald intervals, and penalised likelihood-ratio tests. Rows must be independent.

    `values` is rows x features: 1, 0, or NaN where unknown.
    """
    estimate, error, chi_square = np.full((3, values.shape[1], len(contrasts)), np.nan)
    patterns, pattern_of = np.unique(~np.isnan(values.T), axis=0, return_inverse=True)
    for number, known in enumerate(patterns):
        if not known.any():
            continue
        terms, sharing = orth(design[known], 1e-8), np.flatnonzero(pattern_of == number)
        in_terms = contrasts @ np.linalg.pinv(design[known], 1e-8) @ terms
        for columns in (sharing[part] for part in chunks(len(sharing), terms.size)):
            present = values[known][:, columns].T
            coefficients, covariance, best = firth(present, terms, np.eye(terms.shape[1]))
            for place in np.flatnonzero(estimable(design[known], contrasts)):
                contrast = in_terms[place]
                estimate[columns, place] = coefficients @ contrast
                error[columns, place] = np.sqrt(covariance @ contrast @ contrast)
                chi_square[columns, place] = 2 * (best - firth(present, terms, null_space([contrast]))[2])
    estimate = np.where(np.isnan(chi_square), np.nan, estimate / np.log(2))
    margin, chi_square = ndtri((1 + CONFIDENCE) / 2) * error / np.log(2), np.maximum(chi_square, 0)
    z, no_df = np.sign(estimate) * np.sqrt(chi_square), np.full_like(estimate, np.nan)
    return Tests(estimate, estimate - margin, estimate + margin, chdtrc(1, chi_square), z, no_df)


def firth(
    present: np.ndarray, terms: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Coefficients in the span of `free`, their covariance, and the penalised log likelihood (NaN if not found)."""

    def state(coefficients: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        log_odds = coefficients @ terms.T
        chance = expit(log_odds)
        information = terms.T * (chance * (1 - chance))[:, None] @ terms
        likelihood = (outcomes * log_odds - np.logaddexp(0, log_odds)).sum(axis=1)
        return chance, information, likelihood + np.linalg.slogdet(information)[1] / 2

    coefficients = np.zeros((len(present), terms.shape[1]))
    chance, information, likelihood = state(coefficients, present)
    moving = np.arange(len(present))
    for _ in range(MAX_ROUNDS):
        own, outcomes = chance[moving], present[moving]
        spread = own * (1 - own)
        leverage = spread * (terms @ np.linalg.inv(information[moving]) * terms).sum(axis=2)
        score = (outcomes - own + leverage * (0.5 - own)) @ terms @ free
        # The penalty adds about its leverage to each row's weight. Steps that ignore this overshoot.
        curvature = (terms @ free).T * (spread * (1 + leverage))[:, None] @ (terms @ free)
        step = times(score, np.linalg.inv(curvature)) @ free.T
        size = abs(step @ terms.T).max(axis=1)
        step *= (MAX_STEP / np.maximum(size, MAX_STEP))[:, None]
        for _ in range(MAX_HALVINGS):
            tried = state(coefficients[moving] + step, outcomes)
            if not (worse := tried[2] < likelihood[moving] - CONVERGED**2).any():
                break
            step[worse] /= 2
        coefficients[moving] += step
        chance[moving], information[moving], likelihood[moving] = tried
        if not len(moving := moving[size > CONVERGED]):
            break
    likelihood[moving] = np.nan
    return coefficients, np.linalg.inv(information), likelihood
