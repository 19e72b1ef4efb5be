"""How well the models did: scores, curves and confusion matrices."""

from textwrap import fill

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from bloodmark.errors import listed
from bloodmark.evaluation.metrics import per_subject, score_models
from bloodmark.evaluation.question import Question
from bloodmark.models.scoring import METRICS
from bloodmark.report.section import Section
from bloodmark.study.cohort import covariate_name
from bloodmark.study.settings.analysis import Analysis

SCHEMES = {
    "holdout": "{repeats} random hold-out sets",
    "balanced": "{repeats} test sets with as many subjects of each class",
    "loo": "leaving out one subject at a time",
    "loso": "leaving out one subject at a time",
    "lobo": "leaving out one batch at a time",
}
TITLES = {"auroc": "AUROC", "auprc": "AUPRC", "f1": "F1"}
MOST_SUBGROUPS = 20
PANELS_ACROSS = 3


def describe_validation(part: Section, question: Question, analysis: Analysis) -> None:
    if question.withheld:
        part.text(f"Left out of training as near copies of test samples: {listed(question.withheld)}.")
    if not question.folds:
        part.text("Not estimable: a class has too few independent subjects to validate a model.")
        return
    scheme = SCHEMES.get(analysis.validation.scheme, "{folds}-fold cross-validation, run {repeats} time(s)")
    counts = {"repeats": question.folds[-1].repeat, "folds": max(fold.fold for fold in question.folds)}
    meaning = (
        f"Sensitivity, precision, F1 and AUPRC are those of {question.positive}."
        if len(question.classes) == 2
        else "Each class is scored against the rest, and the classes averaged."
    )
    part.text(
        f"Validated by {scheme.format(**counts)}. Each prediction comes from a model that saw no sample of that "
        f"subject. Brackets hold 95% intervals from resampling subjects. {meaning}"
    )


def wide(metrics: pd.DataFrame, rows: list[str]) -> pd.DataFrame:
    """One column a metric, each cell a value with its interval."""
    cells = [
        "" if np.isnan(value) else f"{value:.2f} ({low:.2f} to {high:.2f})"
        for value, low, high in metrics[["value", "ci_low", "ci_high"]].to_numpy(dtype=float)
    ]
    table = metrics.assign(cell=cells).pivot_table("cell", rows, "metric", aggfunc="first", sort=False)
    table = table[[name for name in METRICS if name in table]].reset_index()
    return table.rename(columns={name: TITLES.get(name, name.replace("_", " ")) for name in METRICS})


def overall(metrics: pd.DataFrame) -> pd.DataFrame:
    return metrics[metrics["metric"].isin(METRICS)]


def show_scores(
    part: Section, predictions: pd.DataFrame, metrics: pd.DataFrame, question: Question, curves: bool
) -> None:
    part.table("scores", wide(overall(metrics), ["model"]), "Scores in held-out subjects.")
    if len(question.classes) > 2:
        by_class = metrics.assign(**metrics["metric"].str.extract(r"(?s)(?P<metric>\w+)\[(?P<label>.*)\]"))
        table = wide(by_class.dropna(subset="label"), ["model", "label"])
        part.table("scores_by_class", table, "Each class against the rest.", shown=40)
    if curves:
        draw_curves(part, "curves", predictions, question)
        draw_confusion(part, "confusion", predictions, question.classes)


def show_breakdowns(
    part: Section, predictions: pd.DataFrame, question: Question, analysis: Analysis, seed: int
) -> None:
    classes, positive = question.classes, question.positive
    if predictions["subject"].nunique() < predictions["sample"].nunique():
        pooled = pd.concat(
            per_subject(rows, classes).assign(model=model)
            for model, rows in predictions.groupby("model", sort=False)
        )
        table = wide(overall(score_models(pooled, classes, positive, seed)), ["model"])
        part.table(
            "scores_by_subject",
            table,
            "Scores with each subject's probabilities averaged, one call a subject.",
        )
    for number, column in enumerate(analysis.subgroups, start=1):
        value_of = dict(zip(question.data.samples, question.data.column(covariate_name(column)), strict=True))
        subgroups = predictions.groupby(predictions["sample"].map(value_of))
        if len(subgroups) > MOST_SUBGROUPS:
            part.text(f"{column} has over {MOST_SUBGROUPS} values, too many to score one by one.")
            continue
        scores = pd.concat(
            score_models(rows, classes, positive, seed).assign(
                subgroup=value or "unknown", samples=rows["sample"].nunique()
            )
            for value, rows in subgroups
        )
        caption = f"Scores by {column}. A cell is empty where the subgroup lacks a class that it needs."
        part.table(
            f"scores_by_subgroup_{number}",
            wide(overall(scores), ["model", "subgroup", "samples"]),
            caption,
            60,
        )


def show_test_split(
    part: Section, predictions: pd.DataFrame, metrics: pd.DataFrame, question: Question
) -> None:
    caption = f"The test split ({predictions['sample'].nunique()} samples), scored once by each final model."
    part.table("test_scores", wide(overall(metrics), ["model"]), caption)
    draw_curves(part, "test_curves", predictions, question, "Test split. ")
    draw_confusion(part, "test_confusion", predictions, question.classes, "Test split. ")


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
    part: Section, name: str, predictions: pd.DataFrame, question: Question, lead: str = ""
) -> None:
    wanted = [question.positive] if len(question.classes) == 2 else question.classes
    labels = [str(label) for label in wanted if 0 < (predictions["label"] == label).mean() < 1]
    if not labels:
        return
    points = curve_points(predictions, labels)
    caption = f"{lead}ROC and precision-recall curves of all held-out predictions. Dashed lines are chance."
    with part.figure(name, points, caption, (7.5, 0.7 + 3.1 * len(labels))) as figure:
        for label, (roc, recall) in zip(labels, figure.subplots(len(labels), 2, squeeze=False), strict=True):
            for (curve, model), line in points[points["label"] == label].groupby(
                ["curve", "model"], sort=False
            ):
                if curve == "roc":
                    roc.plot(line["x"], line["y"], label=model)
                else:
                    recall.plot(line["x"], line["y"], drawstyle="steps-post")
            roc.plot([0, 1], [0, 1], "--", color="0.6", linewidth=1)
            recall.axhline((predictions["label"] == label).mean(), linestyle="--", color="0.6", linewidth=1)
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
    down, side = -(-len(models) // across), 2.2 + 0.3 * len(classes)
    caption = (
        f"{lead}What each true class was called: its share, and the number of predictions over all repeats."
    )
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
