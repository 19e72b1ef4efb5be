"""How well the models did: scores, curves and confusion matrices."""

import math
from textwrap import fill

import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from bloodmark.display.scores import SCHEMES, score_lines, score_text, wide
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.errors import listed
from bloodmark.results import AnalysisResults
from bloodmark.settings.analysis import Analysis
from bloodmark.study.labels import names_controls
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.learner import Learner
from bloodmark.wording import joined

MAX_SUBGROUPS = 20
PANELS_ACROSS = 3


def show_performance(results: AnalysisResults, part: Section) -> None:
    cohort, analysis, metrics = results.cohort, results.analysis, results.metrics
    test_metrics = results.scored("test_metrics")
    words = {
        "headline": headline(cohort, metrics) + listed_features_sentence(results),
        "tested": held_out_sentence(cohort, test_metrics) if cohort.folds else "",
        "scores": score_lines(metrics),
        "inferred": inferences(cohort, analysis),
    }
    part.keep("headline", pd.DataFrame([words]))
    describe_validation(part, cohort, analysis)
    if cohort.folds:
        show_scores(part, results.predictions, metrics, cohort, curves=not analysis.brief)
        show_by_subject(part, results)
        show_subgroups(part, results.predictions, cohort, analysis)
    if cohort.held_out is not None:
        show_test_split(part, results.scored("test_predictions"), test_metrics, cohort)


def headline(cohort: Cohort, metrics: pd.DataFrame) -> str:
    """About the first model listed: quoting whichever scored best would flatter the study."""
    outcome = cohort.outcome
    if metrics.empty:
        return (
            "Not estimable: there are too few independent subjects to test whether a model distinguishes "
            f"{outcome.task}."
        )
    main = metrics[metrics["metric"] == outcome.main_metric].iloc[0]
    verdict = (
        f"distinguished {outcome.task} better than chance"
        if main["ci_low"] > outcome.chance
        else f"did not clearly beat chance at distinguishing {outcome.task}"
    )
    units = (
        "independent subjects"
        if cohort.subjects_from
        else "samples, each taken to be from a different person"
    )
    return (
        f"In subjects that it had not seen, the {main['model']} model {verdict}: AUROC {main['value']:.2f} "
        f"(95% interval {main['ci_low']:.2f} to {main['ci_high']:.2f}; 0.5 is chance and 1 is perfect), "
        f"from {len(set(cohort.data.column('group')))} {units}."
    )


def listed_features_sentence(results: AnalysisResults) -> str:
    """Cross-validation cannot hold samples out of a choice that was made before the run."""
    names = [spec.model.name for spec in results.specs if spec.model.features]
    if not names or results.metrics.empty:
        return ""
    return (
        f" The features of {joined(names)} were listed in the config, so that score holds only if they were "
        "chosen without these samples."
    )


def held_out_sentence(cohort: Cohort, test_metrics: pd.DataFrame) -> str:
    if test_metrics.empty:
        return ""
    return f" On the test split its AUROC was {score_text(test_metrics, cohort.outcome.main_metric)}."


def inferences(cohort: Cohort, analysis: Analysis) -> list[str]:
    """What the config left to be worked out, with the setting that overrides it."""
    outcome = cohort.outcome
    if analysis.positive or analysis.threshold or not outcome.binary:
        return []
    reason = (
        "the other is named like a control"
        if names_controls(outcome.classes)
        else "neither name marks the controls and it is not the larger class"
    )
    return [
        f"Sensitivity refers to {outcome.positive!r}, because {reason}. "
        f"To change that, set analyses.{analysis.name}.positive."
    ]


def describe_validation(part: Section, cohort: Cohort, analysis: Analysis) -> None:
    if cohort.withheld:
        part.text(
            f"Left out of training as near copies of test samples, or as from their subjects: {listed(cohort.withheld)}."
        )
    if not cohort.folds:
        part.text("Not estimable: a class has too few independent subjects to validate a model.")
        return
    scheme = SCHEMES.get(analysis.validation.scheme, "{folds}-fold cross-validation, run {repeats} time(s)")
    counts = {"repeats": cohort.folds[-1].repeat, "folds": max(fold.fold for fold in cohort.folds)}
    meaning = (
        f"Sensitivity, precision, F1 and AUPRC are those of {cohort.outcome.positive}."
        if cohort.outcome.binary
        else "Each class is scored against the rest, and the classes averaged."
    )
    if cohort.folds_are_batches:
        meaning += " The AUROC compares samples within each batch, where batches hold more than one class."
    part.text(
        f"Validated by {scheme.format(**counts)}. Each prediction comes from a model that saw no sample of that "
        f"subject. Brackets hold 95% intervals from resampling subjects. {meaning}"
    )


def show_scores(
    part: Section, predictions: pd.DataFrame, metrics: pd.DataFrame, cohort: Cohort, curves: bool
) -> None:
    part.table("scores", wide(metrics, ["model"]), "Scores in held-out subjects.")
    if len(cohort.outcome.classes) > 2:
        by_class = metrics.assign(**metrics["metric"].str.extract(r"(?s)(?P<metric>\w+)\[(?P<label>.*)\]"))
        table = wide(by_class.dropna(subset="label"), ["model", "label"])
        part.table("scores_by_class", table, "Each class against the rest.", shown=40)
    if curves:
        draw_curves(part, "curves", predictions, cohort)
        draw_confusion(part, "confusion", predictions, cohort.outcome.classes)


def show_by_subject(part: Section, results: AnalysisResults) -> None:
    cohort, predictions = results.cohort, results.predictions
    if predictions["subject"].nunique() < predictions["sample"].nunique():
        labels = cohort.data.column("label")
        pooled = pd.concat(
            cohort.outcome.per_subject(
                results.predictions_of(spec.model.name), Learner(spec).call_shares(labels)
            )
            for spec in results.specs
        )
        caption = "Scores with each subject's probabilities averaged, which gives one call per subject."
        part.table("scores_by_subject", wide(cohort.scorer.by(pooled, "model"), ["model"]), caption)


def show_subgroups(part: Section, predictions: pd.DataFrame, cohort: Cohort, analysis: Analysis) -> None:
    for number, column in enumerate(analysis.subgroups, start=1):
        value_of = dict(zip(cohort.data.samples, cohort.data.sheet_column(column).text, strict=True))
        subgroups = predictions.groupby(predictions["sample"].map(value_of))
        if len(subgroups) > MAX_SUBGROUPS:
            part.text(f"{column} has over {MAX_SUBGROUPS} values, too many to score one by one.")
            continue
        scores = pd.concat(
            cohort.scorer.by(rows, "model").assign(
                subgroup=value or "unknown", samples=rows["sample"].nunique()
            )
            for value, rows in subgroups
        )
        caption = f"Scores by {column}. A cell is empty where the subgroup lacks a class that it needs."
        part.table(
            f"scores_by_subgroup_{number}",
            wide(scores, ["model", "subgroup", "samples"]),
            caption,
            60,
        )


def show_test_split(part: Section, predictions: pd.DataFrame, metrics: pd.DataFrame, cohort: Cohort) -> None:
    caption = f"The test split ({predictions['sample'].nunique()} samples), scored once by each final model."
    part.table("test_scores", wide(metrics, ["model"]), caption)
    draw_curves(part, "test_curves", predictions, cohort, "Test split. ")
    draw_confusion(part, "test_confusion", predictions, cohort.outcome.classes, "Test split. ")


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


def draw_curves(part: Section, name: str, predictions: pd.DataFrame, cohort: Cohort, lead: str = "") -> None:
    labels = [
        label for label in cohort.outcome.scored_classes if 0 < (predictions["label"] == label).mean() < 1
    ]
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
