"""Whether a probability of 0.8 comes true four times in five."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.evaluation.audit.finding import Finding, caution_if, joined
from bloodmark.evaluation.metrics import probability_columns

BINS = 5
TOLERATED_ERROR = 0.1
SIMULATIONS = 200


class Calibration(NamedTuple):
    curve: pd.DataFrame  # each bin's mean probability, observed share and predictions
    error: float  # the mean distance between those two
    chance_error: float  # what perfect calibration stays under, 19 times in 20, with this many subjects
    brier: float


def calibrate(predictions: pd.DataFrame, classes: list[str], positive: str | None, seed: int) -> Calibration:
    """Of the positive class where there are two classes, else of the likeliest class."""
    probabilities = predictions[probability_columns(classes)].to_numpy(dtype=float)
    two = len(classes) == 2 and positive is not None
    column = np.full(len(predictions), classes.index(positive or "")) if two else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(column)), column]
    true = predictions["label"].to_numpy(dtype=str) == np.asarray(classes)[column]
    bins = np.minimum((stated * BINS).astype(int), BINS - 1)

    def error(outcomes: np.ndarray) -> float:
        return float(np.abs(np.bincount(bins, outcomes - stated)).sum() / len(stated))

    # One draw for each subject, because its repeats and samples come true or fail together.
    unit = predictions.groupby(["group", "label"]).ngroup().to_numpy()
    rng = np.random.default_rng(seed)
    by_chance = [error(rng.random(unit.max() + 1)[unit] < stated) for _ in range(SIMULATIONS)]
    curve = (
        pd.DataFrame({"stated": stated, "true": true})
        .groupby(bins)
        .agg(probability=("stated", "mean"), observed=("true", "mean"), predictions=("true", "size"))
    )
    return Calibration(
        curve, error(true), float(np.quantile(by_chance, 0.95)), float(np.mean((stated - true) ** 2))
    )


def check_calibration(by_model: dict[str, Calibration]) -> Finding:
    off = {name: c for name, c in by_model.items() if c.error > max(TOLERATED_ERROR, c.chance_error)}
    errors = joined(
        f"{c.error:.2f} for {name} (chance alone could give {c.chance_error:.2f})"
        for name, c in (off or by_model).items()
    )
    message = f"Stated probabilities differ from how often they came true by {errors}."
    return Finding("calibration", caution_if(bool(off)), message + " Do not read them as risks." * bool(off))
