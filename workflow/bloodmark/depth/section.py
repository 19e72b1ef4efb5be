"""The report's account of a sweep over fragment sizes."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator

from bloodmark.depth.sweep import (
    KEYS,
    METRIC,
    TOLERANCE,
    depth_curve,
    enough_depth,
    first_block_advantage,
)
from bloodmark.display.section import Section
from bloodmark.reads.files import COLLAPSED
from bloodmark.results import AnalysisResults, StudyResults
from bloodmark.validation.metrics import SCORE_COLUMNS, Scorer, stacked
from bloodmark.validation.protocols import GROUPED

CURVE_METRICS = {METRIC: "Balanced accuracy", "auroc": "AUROC"}


def show_cutting(results: StudyResults, section: Section) -> None:
    if not results.has_fragments:
        return
    shuffled = results.quality["input"] == COLLAPSED
    if not shuffled.all():
        section.text("Fragments are contiguous blocks of each sample's trimmed reads, in file order.")
    if shuffled.any():
        section.text(
            f"{shuffled.sum()} of {len(shuffled)} samples came as collapsed reads, which have no order, so their "
            "fragments were drawn at random. Their first fragment can differ from the others only by chance."
        )


def show_sweep(results: AnalysisResults, section: Section) -> None:
    if not results.sweeps:
        return
    cohort, fragments = results.cohort, results.analysis.fragments
    scores = stacked(
        (pd.read_parquet(size / "scores.parquet") for size in results.sweeps), [*KEYS, *SCORE_COLUMNS]
    )
    predictions = stacked(pd.read_parquet(size / "predictions.parquet") for size in results.sweeps)
    section.keep("sweep", scores)
    if fragments.use != "all" and len(predictions):
        planned = sum(len(fragments.swept_blocks(blocks)) for blocks in fragments.swept)
        if skipped := planned - len(scores[["size", "sub_dataset"]].drop_duplicates()):
            section.text(f"{skipped} sub-dataset(s) are left out, because some sample has no reads in them.")
    if not cohort.folds:
        section.text("Not estimable: a class has too few independent subjects to compare fragments.")
    elif fragments.use != "all":
        describe_depth(section, scores, len(cohort.outcome.classes))
        describe_first_block(section, predictions, cohort.scorer)
    if len(scores):
        ordered = scores.sort_values("metric", key=lambda names: names != METRIC, kind="stable")
        caption = "Every score of the sweep. Only the grouped protocol keeps each subject on one side."
        section.table("fragment_sweep", ordered, caption, shown=12)


def describe_first_block(section: Section, predictions: pd.DataFrame, scorer: Scorer) -> None:
    tables = []
    for model, honest in predictions[predictions["protocol"] == GROUPED].groupby("model", sort=False):
        table = first_block_advantage(honest, scorer)
        if table.empty:
            return
        overall = table.iloc[-1]
        verdict = "scores higher than" if overall["ci_low"] > 0 else "does not differ detectably from"
        verdict = "scores lower than" if overall["ci_high"] < 0 else verdict
        section.text(
            f"With {model}, the first sub-dataset (DS1) {verdict} the others: {overall['difference']:+.3f} in "
            f"balanced accuracy over all sizes (95% interval {overall['ci_low']:+.3f} to "
            f"{overall['ci_high']:+.3f})."
        )
        if overall["ci_low"] > 0 or overall["ci_high"] < 0:
            section.text("File order follows position on the flow cell, so suspect a technical cause.")
        tables.append(table.assign(model=model)[["model", *table.columns]])
    if tables:
        caption = (
            "DS1's balanced accuracy less the mean of the other sub-datasets, on the same grouped folds."
        )
        section.table("first_sub_dataset", pd.concat(tables), caption)


def describe_depth(section: Section, scores: pd.DataFrame, classes: int) -> None:
    curves = depth_curve(scores[(scores["protocol"] == GROUPED) & scores["metric"].isin(list(CURVE_METRICS))])
    for model, curve in curves[curves["metric"] == METRIC].groupby("model", sort=False):
        section.text(f"With {model}, {depth_answer(curve, classes)}")
    caption = (
        "Grouped scores against the median reads in a row, after trimming: the mean over sub-datasets, with "
        "the 95% interval of an average one. The dotted line is chance."
    )
    with section.figure("depth_curve", curves, caption, size=(7, 3.2)) as figure:
        draw_depth(figure, curves, classes)


def depth_answer(curve: pd.DataFrame, classes: int) -> str:
    enough, whole = enough_depth(curve, classes), curve.iloc[-1]
    if enough is None:
        return "the balanced accuracy of whole libraries is not clearly above chance, so no depth can be called enough."
    if enough["size"] == 1:
        unclear = curve["value"].iloc[-2:].min() >= whole["ci_low"]
        return (
            f"no fragment size stays within {TOLERANCE} of the balanced accuracy of whole libraries "
            f"({whole['value']:.2f} at {whole['reads']:,.0f} reads), so keep the full depth."
            + (
                " The next size lies within that score's interval, so the loss may be chance."
                if unclear
                else ""
            )
        )
    smallest = " That is the smallest size tried." if enough["size"] == curve["size"].min() else ""
    return (
        f"about {enough['reads']:,.0f} trimmed reads a sample (size {enough['size']:g}) are enough: from there "
        f"on, balanced accuracy is at most {TOLERANCE} below the {whole['value']:.2f} of whole libraries."
        f"{smallest} The size was picked on these scores, so confirm it on new samples."
    )


def draw_depth(figure: Figure, curves: pd.DataFrame, classes: int) -> None:
    panels = figure.subplots(1, len(CURVE_METRICS), sharey=True)
    for axes, (metric, title) in zip(panels, CURVE_METRICS.items(), strict=True):
        for model, curve in curves[curves["metric"] == metric].groupby("model", sort=False):
            axes.plot(curve["reads"], curve["value"], marker="o", label=model)
            axes.fill_between(curve["reads"], curve["ci_low"], curve["ci_high"], alpha=0.15)
        axes.axhline(1 / classes if metric == METRIC else 0.5, color="grey", linestyle=":")
        axes.set(title=title, xlabel="Reads", xscale="log", ylim=(0, 1.03))
        within_two_decades = curves["reads"].max() < 100 * curves["reads"].min()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if within_two_decades else (1,)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    panels[0].legend(loc="lower right")
