"""Whether a probability of 0.8 comes true four times in five."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import FIGURE_SIZE, Findings, Level
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.validation.outcome import Outcome
from bloodmark.wording import joined

BINS = 5
TOLERATED_ERROR = 0.1
SIMULATIONS = 200


class Calibration(NamedTuple):
    curve: pd.DataFrame  # each bin's mean probability, observed share and predictions
    error: float  # the mean distance between those two
    chance_error: float  # what perfect calibration stays under, 19 times in 20, with this many subjects


def calibrate(predictions: pd.DataFrame, outcome: Outcome, seed: int) -> Calibration:
    """Of the positive class where there are two classes, else of the likeliest class."""
    classes, probabilities = outcome.classes, predictions[outcome.columns].to_numpy(dtype=float)
    column = probabilities.argmax(axis=1)
    if outcome.binary and outcome.positive:
        column[:] = classes.index(outcome.positive)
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
    return Calibration(curve, error(true), float(np.quantile(by_chance, 0.95)))


def judge_calibration(by_model: dict[str, Calibration]) -> tuple[Level, str]:
    off = {name: c for name, c in by_model.items() if c.error > max(TOLERATED_ERROR, c.chance_error)}
    errors = joined(
        f"{c.error:.2f} for {name} (chance alone could give {c.chance_error:.2f})"
        for name, c in (off or by_model).items()
    )
    message = f"The expected calibration error is {errors}."
    return ("caution", f"{message} Do not read the probabilities as risks.") if off else ("ok", message)


def check(audit: Audit, part: Section) -> Findings:
    cohort = audit.cohort
    if not cohort.folds:
        return
    by_model = {
        name: calibrate(audit.predictions_of(name), cohort.outcome, cohort.seed) for name in audit.names
    }
    yield judge_calibration(by_model)
    if not audit.analysis.brief:
        draw_calibration(part, by_model, cohort.outcome)


def draw_calibration(part: Section, by_model: dict[str, Calibration], outcome: Outcome) -> None:
    table = pd.concat(found.curve.assign(model=model) for model, found in by_model.items())
    event = outcome.positive if outcome.binary else "the likeliest class"
    caption = (
        "Calibration: on the dashed line, predicted probabilities equal the observed shares. "
        "Dot size shows the number of predictions."
    )
    with part.figure("calibration", table, caption, FIGURE_SIZE) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], **CHANCE_LINE)
        for model, rows in table.groupby("model", sort=False):
            axes.plot(rows["probability"], rows["observed"], label=model)
            sizes = 8 + 150 * rows["predictions"] / rows["predictions"].sum()
            axes.scatter(rows["probability"], rows["observed"], sizes)
        axes.set(xlabel=f"Probability of {event}", ylabel="Share that came true")
        axes.legend(loc="upper left")
