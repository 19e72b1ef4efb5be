"""ROC and precision-recall curves, and confusion matrices."""

import math
from textwrap import fill

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome

PANELS_ACROSS = 3
FALSE_RATES = np.linspace(0, 1, 101)
BAND_RESAMPLES = 200


def roc_band(predictions: pd.DataFrame, positive: str, scorer: Scorer) -> pd.DataFrame:
    """Sensitivity at each false positive rate, with its 95% range when subjects are resampled."""
    risk = predictions[f"p_{positive}"].to_numpy(dtype=float)
    order = np.argsort(-risk, kind="stable")
    truth = (predictions["label"] == positive).to_numpy()[order]
    groups = pd.factorize(predictions["group"], sort=True)[0][order]
    last_of_ties, curves = np.r_[np.diff(risk[order]) != 0, True], []
    for weights in scorer.group_weights(predictions)[: 1 + BAND_RESAMPLES]:
        false, true = (np.r_[0, (weights[groups] * side).cumsum()[last_of_ties]] for side in (~truth, truth))
        curves.append(np.interp(FALSE_RATES, false / false[-1], true / true[-1]))
    low, high = np.quantile(curves[1:], [0.025, 0.975], axis=0)
    return pd.DataFrame(
        {"false_positive_rate": FALSE_RATES, "sensitivity": curves[0], "low": low, "high": high}
    )


def classes_to_draw(predictions: pd.DataFrame, outcome: Outcome) -> list[str]:
    """The scored classes that some samples have, and some have not."""
    return [label for label in outcome.scored_classes if 0 < (predictions["label"] == label).mean() < 1]


def curve_points(predictions: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    curves = []
    for label in labels:
        for model, rows in predictions.groupby("model", sort=False):
            truth, probability = rows["label"] == label, rows[f"p_{label}"]
            false, true, _ = roc_curve(truth, probability)
            precision, recall, _ = precision_recall_curve(truth, probability, drop_intermediate=True)
            for curve, x, y in (("roc", false, true), ("precision_recall", recall, precision)):
                curves.append(pd.DataFrame({"curve": curve, "label": label, "model": model, "x": x, "y": y}))
    return pd.concat(curves)


def draw_curves(
    part: Section, name: str, predictions: pd.DataFrame, scorer: Scorer, lead: str = "", band: bool = False
) -> None:
    if not (labels := classes_to_draw(predictions, scorer.outcome)):
        return
    points = curve_points(predictions, labels)
    caption = f"{lead}ROC and precision-recall curves of all held-out predictions. Dashed lines are chance."
    first = predictions[predictions["model"] == predictions["model"].iloc[0]]
    bands = {label: roc_band(first, label, scorer) for label in labels if band}
    edges = [
        pd.DataFrame({"curve": f"roc_{edge}", "label": label, "x": FALSE_RATES, "y": found[edge]})
        for label, found in bands.items()
        for edge in ("low", "high")
    ]
    if band:
        caption += f" The band is the pointwise 95% interval of {first['model'].iloc[0]}."
    table = pd.concat([points, *(edge.assign(model=first["model"].iloc[0]) for edge in edges)])
    with part.figure(name, table, caption, (7.5, 0.7 + 3.1 * len(labels))) as figure:
        for label, (roc, recall) in zip(labels, figure.subplots(len(labels), 2, squeeze=False), strict=True):
            for (curve, model), line in points[points["label"] == label].groupby(
                ["curve", "model"], sort=False
            ):
                if curve == "roc":
                    roc.plot(line["x"], line["y"], label=model)
                else:
                    recall.plot(line["x"], line["y"], drawstyle="steps-post")
            if band:
                roc.fill_between(FALSE_RATES, bands[label]["low"], bands[label]["high"], alpha=0.15)
            roc.plot([0, 1], [0, 1], **CHANCE_LINE)
            recall.axhline((predictions["label"] == label).mean(), **CHANCE_LINE)
            roc.set(xlabel="1 - specificity", ylabel="Sensitivity", title=f"ROC: {label}")
            recall.set(
                xlabel="Sensitivity", ylabel="Precision", title=f"Precision-recall: {label}", ylim=(0, 1.05)
            )
        lines, models = figure.axes[0].get_legend_handles_labels()
        figure.legend(lines, models, loc="outside upper center", ncols=min(4, len(models)))


def draw_confusion(
    part: Section, name: str, predictions: pd.DataFrame, classes: list[str], lead: str = ""
) -> None:
    models = list(predictions["model"].unique())
    cells = pd.MultiIndex.from_product([models, classes, classes], names=["model", "label", "predicted"])
    table = (
        predictions.groupby(list(cells.names))
        .size()
        .reindex(cells, fill_value=0)
        .reset_index(name="predictions")
    )
    table["share"] = table["predictions"] / table.groupby(["model", "label"])["predictions"].transform("sum")
    across = min(PANELS_ACROSS, len(models))
    down, side = math.ceil(len(models) / across), 2.2 + 0.3 * len(classes)
    repeats = " over all repeats" if predictions["repeat"].nunique() > 1 else ""
    caption = f"{lead}What each true class was called: its share, and the number of predictions{repeats}."
    with part.figure(name, table, caption, (side * across + 0.3, side * down)) as figure:
        ticks = [fill(label, 12) for label in classes]
        for place, (model, rows) in enumerate(table.groupby("model", sort=False), start=1):
            axes = figure.add_subplot(down, across, place)
            axes.imshow(rows["share"].to_numpy().reshape(len(classes), -1), cmap="Blues", vmin=0, vmax=1)
            for cell, (count, share) in enumerate(
                zip(rows["predictions"], rows["share"].fillna(0), strict=True)
            ):
                y, x = divmod(cell, len(classes))
                axes.text(
                    x,
                    y,
                    f"{share:.0%}\n{count}",
                    ha="center",
                    va="center",
                    color="w" if share > 0.55 else "k",
                )
            axes.set(title=model, xlabel="Predicted", ylabel="True")
            axes.set_xticks(range(len(classes)), ticks)
            axes.set_yticks(range(len(classes)), ticks)
