"""Decision curves: the net benefit of acting on a model's probabilities (Vickers and Elkin 2006)."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from bloodmark.display.curves import PANELS_ACROSS, classes_to_draw
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.study.labels import is_control
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.recalibration import shifted

THRESHOLDS = np.arange(1, 100) / 100
# For a rare condition, thresholds stop at so many times its prevalence.
REACH = 10


def net_benefit(truth: np.ndarray, risk: np.ndarray, thresholds: np.ndarray, prevalence: float) -> np.ndarray:
    """True positives per person, less false positives weighted by each threshold's odds."""
    sensitivity, false_rate = (
        1 - np.searchsorted(np.sort(risk[side]), thresholds) / side.sum() for side in (truth, ~truth)
    )
    return prevalence * sensitivity - (1 - prevalence) * false_rate * thresholds / (1 - thresholds)


def decision_curves(predictions: pd.DataFrame, label: str, prevalence: float | None = None) -> pd.DataFrame:
    """For each `model`. At a stated prevalence, risks in these samples become risks there by Bayes' rule."""
    curves = []
    first = predictions[predictions["model"] == predictions["model"].iloc[0]]
    share = (first["label"] == label).mean()
    assumed = prevalence or share
    thresholds = THRESHOLDS * min(1, REACH * assumed)
    everyone = assumed - (1 - assumed) * thresholds / (1 - thresholds)
    for model, rows in predictions.groupby("model", sort=False):
        truth, risk = (rows["label"] == label).to_numpy(), rows[f"p_{label}"].to_numpy(dtype=float)
        if prevalence:
            change = np.log([prevalence / share, (1 - prevalence) / (1 - share)])
            risk = shifted(np.c_[risk, 1 - risk], change)[:, 0]
        curve = {"threshold": thresholds, "net_benefit": net_benefit(truth, risk, thresholds, assumed)}
        curves.append(pd.DataFrame({"label": label, "model": model} | curve | {"treat_all": everyone}))
    return pd.concat(curves, ignore_index=True).assign(prevalence=assumed)


def draw_decision_curves(
    part: Section,
    name: str,
    predictions: pd.DataFrame,
    outcome: Outcome,
    prevalence: float | None = None,
    lead: str = "",
) -> None:
    """Of the positive class, or else of each class against the rest, but for controls: no one acts on those."""
    labels = classes_to_draw(predictions, outcome)
    cases = [label for label in labels if not is_control(label, outcome.classes)] or labels
    labels = [label for label in labels if label == outcome.positive] if outcome.positive else cases
    if not labels:
        return
    prevalence = prevalence if outcome.positive else None
    table = pd.concat(decision_curves(predictions, label, prevalence) for label in labels)
    where = f"at a prevalence of {100 * prevalence:g}%" if prevalence else "at these samples' class shares"
    caption = (
        f"{lead}Decision curves, {where}. The net benefit is the true positives per person, less the false positives "
        "weighted by the threshold's odds. A model is useful at the thresholds where it lies above both acting on "
        "everyone (dashed) and acting on no one (zero)."
    )
    across = min(PANELS_ACROSS, len(labels))
    down = -(-len(labels) // across)
    with part.figure(name, table, caption, (2.4 + 2.2 * across, 0.6 + 2.8 * down)) as figure:
        for place, (label, own) in enumerate(table.groupby("label", sort=False), start=1):
            axes = figure.add_subplot(down, across, place)
            for model, rows in own.groupby("model", sort=False):
                axes.plot(rows["threshold"], rows["net_benefit"], label=model)
            axes.plot(rows["threshold"], rows["treat_all"], **CHANCE_LINE)
            axes.axhline(0, color="0.6", linewidth=1)
            most = own["prevalence"].iloc[0]
            axes.set(
                xlabel=f"Threshold probability of {label}",
                ylabel="Net benefit",
                ylim=(-0.2 * most, 1.05 * most),
            )
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        lines, models = figure.axes[0].get_legend_handles_labels()
        figure.legend(lines, models, loc="outside upper center", ncols=min(across + 1, len(models)))
