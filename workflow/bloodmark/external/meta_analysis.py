"""A random-effects summary of one score over studies."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import stdtrit

from bloodmark.validation.outcome import Z_95, Outcome


class RandomEffects(NamedTuple):
    mean: float
    interval: tuple[float, float]  # Wald's, for the mean
    # Hartung and Knapp's, which allows for the variance between studies being estimated, and is never the narrower.
    small_sample_interval: tuple[float, float]
    prediction_interval: tuple[float, float]  # for a new study; NaN with two
    tau_squared: float
    i_squared: float
    weights: np.ndarray  # they sum to one


def between_study_variance(effects: np.ndarray, variances: np.ndarray) -> float:
    """By restricted maximum likelihood."""

    def deviance(tau_squared: float) -> float:
        weights = 1 / (variances + tau_squared)
        residuals = effects - np.average(effects, weights=weights)
        return np.log(weights.sum()) - np.log(weights).sum() + weights @ residuals**2

    # The likelihood can have two peaks, so a grid finds the higher first.
    grid = np.r_[0, (np.ptp(effects) ** 2 + variances.max()) * np.geomspace(1e-6, 2, 60)]
    best = int(np.argmin(list(map(deviance, grid))))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(deviance, bounds=bounds, method="bounded", options={"xatol": 1e-10}).x
    return float(min(0, found, key=deviance))


def random_effects(effects: np.ndarray, errors: np.ndarray) -> RandomEffects:
    """Of two or more studies' effects, with their standard errors."""
    count, precisions = len(effects), errors**-2.0
    tau_squared = between_study_variance(effects, errors**2)
    weights = 1 / (errors**2 + tau_squared)
    mean, variance = float(np.average(effects, weights=weights)), 1 / weights.sum()
    inflation = max(1, weights @ (effects - mean) ** 2 / (count - 1))
    typical = (count - 1) * precisions.sum() / (precisions.sum() ** 2 - (precisions**2).sum())

    def around(half: float) -> tuple[float, float]:
        return mean - half, mean + half

    return RandomEffects(
        mean,
        around(Z_95 * np.sqrt(variance)),
        around(stdtrit(count - 1, 0.975) * np.sqrt(inflation * variance)),
        around(stdtrit(count - 2, 0.975) * np.sqrt(variance + tau_squared) if count > 2 else np.nan),
        tau_squared,
        tau_squared / (tau_squared + typical),
        weights / weights.sum(),
    )


def study_effects(scores: pd.DataFrame, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """On the outcome's pooling scale, from `value`, `ci_low`, `ci_high` and the number of `subjects`.

    A score at its limit would be infinite there, so it is moved in by half a subject, and an interval's end that is
    at the limit says nothing of the standard error.
    """
    least, most = outcome.limits(outcome.main_metric)
    margin = 0.5 / scores["subjects"].to_numpy(dtype=float)
    value = np.clip(scores["value"].to_numpy(dtype=float), least + margin, most - margin)
    effects = outcome.to_pooling_scale(value)
    ends = outcome.to_pooling_scale(scores[["ci_low", "ci_high"]].to_numpy(dtype=float))
    halves = (ends - effects[:, None]) * [-1, 1]
    return effects, np.ma.masked_where(~np.isfinite(halves) | (halves <= 0), halves).mean(axis=1).filled(
        np.nan
    ) / Z_95


def summarise_studies(scores: pd.DataFrame, outcome: Outcome) -> tuple[dict[str, float], pd.Series]:
    """The summary on the score's own scale, and the studies' weights. Both are empty unless two have a score."""
    effects, errors = study_effects(scores, outcome)
    usable = np.isfinite(effects + errors)
    if usable.sum() < 2:
        return {}, pd.Series(dtype=float)
    found = random_effects(effects[usable], errors[usable])
    names = [
        "value",
        "ci_low",
        "ci_high",
        "hartung_knapp_low",
        "hartung_knapp_high",
        "new_study_low",
        "new_study_high",
    ]
    pooled = np.r_[found.mean, found.interval, found.small_sample_interval, found.prediction_interval]
    summary = dict(zip(names, outcome.from_pooling_scale(pooled).tolist(), strict=True))
    spread = {"tau_squared": found.tau_squared, "i_squared": found.i_squared}
    return {"studies": int(usable.sum())} | summary | spread, pd.Series(found.weights, scores.index[usable])
