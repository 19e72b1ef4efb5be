"""Whether a probability of 0.8 comes true four times in five."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings, Level
from bloodmark.display.calibration import binned_probabilities, calibration_curve, draw_calibration
from bloodmark.display.section import Section
from bloodmark.validation.outcome import Outcome
from bloodmark.wording import joined

TOLERATED_ERROR = 0.1
SIMULATIONS = 200


class Calibration(NamedTuple):
    curve: pd.DataFrame  # each bin's mean probability, observed share and predictions
    error: float  # the mean distance between those two
    chance_error: float  # what perfect calibration stays under, 19 times in 20, with this many subjects


def calibrate(predictions: pd.DataFrame, outcome: Outcome, seed: int) -> Calibration:
    """Of the positive class where there are two classes, else of the likeliest class."""
    binned = binned_probabilities(predictions, outcome)
    stated, true, bins = (binned[name].to_numpy() for name in ("stated", "true", "bin"))

    def error(outcomes: np.ndarray) -> float:
        return float(np.abs(np.bincount(bins, outcomes - stated)).sum() / len(stated))

    # One draw for each subject, because its repeats and samples come true or fail together.
    unit = predictions.groupby(["group", "label"]).ngroup().to_numpy()
    rng = np.random.default_rng(seed)
    by_chance = [error(rng.random(unit.max() + 1)[unit] < stated) for _ in range(SIMULATIONS)]
    return Calibration(calibration_curve(binned), error(true), float(np.quantile(by_chance, 0.95)))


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
        curves = {name: found.curve for name, found in by_model.items()}
        draw_calibration(part, "calibration", curves, cohort.outcome)
