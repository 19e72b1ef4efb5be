"""Calibration curves."""

import numpy as np
import pandas as pd

from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.validation.outcome import Outcome

BINS = 5


def binned_probabilities(predictions: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """What was `stated` of the positive class, or else of the likeliest, whether it came `true`, and its `bin`."""
    classes, probabilities = outcome.classes, predictions[outcome.columns].to_numpy(dtype=float)
    column = probabilities.argmax(axis=1)
    if outcome.binary and outcome.positive:
        column[:] = classes.index(outcome.positive)
    stated = probabilities[np.arange(len(column)), column]
    true = predictions["label"].to_numpy(dtype=str) == np.asarray(classes)[column]
    return pd.DataFrame(
        {"stated": stated, "true": true, "bin": np.minimum((stated * BINS).astype(int), BINS - 1)}
    )


def calibration_curve(binned: pd.DataFrame) -> pd.DataFrame:
    return binned.groupby("bin").agg(
        probability=("stated", "mean"), observed=("true", "mean"), predictions=("true", "size")
    )


def draw_calibration(
    part: Section, name: str, curves: dict[str, pd.DataFrame], outcome: Outcome, lead: str = ""
) -> None:
    """`curves` are by model."""
    table = pd.concat(curve.assign(model=model) for model, curve in curves.items())
    event = outcome.positive if outcome.binary else "the likeliest class"
    caption = (
        f"{lead}Calibration: on the dashed line, predicted probabilities equal the observed shares. "
        "Dot size shows the number of predictions."
    )
    with part.figure(name, table, caption, (4.6, 3.3)) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], **CHANCE_LINE)
        for model, rows in table.groupby("model", sort=False):
            axes.plot(rows["probability"], rows["observed"], label=model)
            sizes = 8 + 150 * rows["predictions"] / rows["predictions"].sum()
            axes.scatter(rows["probability"], rows["observed"], sizes)
        axes.set(xlabel=f"Probability of {event}", ylabel="Share that came true")
        axes.legend(loc="upper left")
