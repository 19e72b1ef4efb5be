"""Scores as text and as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bloodmark.validation.scoring import CLINICAL_METRICS, METRICS, SENSITIVITY_AT_TARGET
from bloodmark.wording import with_interval

TITLES = {"auroc": "AUROC", "auprc": "AUPRC", "f1": "F1", "brier": "Brier score"} | {
    SENSITIVITY_AT_TARGET: "sensitivity at 90% specificity"
}
SCHEMES = {
    "holdout": "{repeats} random hold-out sets",
    "balanced": "{repeats} test sets with as many subjects of each class",
    "loo": "leaving out one subject at a time, with one of each other class also withheld from training",
    "loso": "leaving out one subject at a time, with one of each other class also withheld from training",
    "lobo": "leaving out one batch at a time",
}


def score_text(metrics: pd.DataFrame, metric: str, lead: str = "") -> str:
    """The first such score of the table, with its interval."""
    value, low, high = metrics.loc[metrics["metric"] == metric, ["value", "ci_low", "ci_high"]].iloc[0]
    return "not defined" if pd.isna(value) else with_interval(value, low, high, lead)


def score_lines(metrics: pd.DataFrame) -> list[str]:
    return [
        f"{model}: AUROC {score_text(own, 'auroc')}, balanced accuracy {score_text(own, 'balanced_accuracy')}"
        for model, own in metrics.groupby("model", sort=False)
    ]


def wide(metrics: pd.DataFrame, rows: list[str], names: Sequence[str] = METRICS) -> pd.DataFrame:
    """One column per overall metric, each cell a value with its interval."""
    cells = [
        "" if np.isnan(value) else with_interval(value, low, high, "")
        for value, low, high in metrics[["value", "ci_low", "ci_high"]].to_numpy(dtype=float)
    ]
    table = metrics.assign(cell=cells).pivot_table("cell", rows, "metric", aggfunc="first", sort=False)
    table = table[[name for name in names if name in table]].reset_index()
    return table.rename(columns={name: TITLES.get(name, name.replace("_", " ")) for name in names})


def wide_clinical(metrics: pd.DataFrame, rows: list[str], classes: int) -> pd.DataFrame:
    """With over two classes, a row for each class against the rest."""
    if classes == 2:
        return wide(metrics, rows, CLINICAL_METRICS)
    return wide(by_class(metrics), [*rows, "label"], CLINICAL_METRICS)


def clinical_caption(table: pd.DataFrame) -> str:
    """Of a `wide_clinical` table."""
    threshold = (
        "The threshold for 90% specificity was set without the scored samples, so the specificity that it achieved "
        "is given too. "
    )
    return threshold * (TITLES[SENSITIVITY_AT_TARGET] in table) + (
        "A lower Brier score is better. Calibrated probabilities have a slope of 1 and an intercept of 0: a slope "
        "under 1 means that they are too extreme, and an intercept under 0 that they are too high."
    )


def by_class(metrics: pd.DataFrame) -> pd.DataFrame:
    """The scores of each class against the rest, with the class in `label`."""
    parted = metrics["metric"].str.extract(r"(?s)(?P<metric>\w+)\[(?P<label>.*)\]")
    return metrics.assign(**parted).dropna(subset="label")


def side_by_side(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """From a row for each metric to a row for each `keys`, with the interval of the AUROC alone."""
    by_metric = {
        name: scores[scores["metric"] == name].set_index(keys)
        for name in ("auroc", "balanced_accuracy", "accuracy")
    }
    table = by_metric.pop("auroc")[["value", "ci_low", "ci_high"]].rename(columns={"value": "auroc"})
    return table.assign(**{name: rows["value"] for name, rows in by_metric.items()})
