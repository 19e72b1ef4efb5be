"""The tables and figures behind the audit's findings."""

from typing import Any

import pandas as pd
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bloodmark.evaluation.audit.evidence import Evidence
from bloodmark.evaluation.audit.optimism import SHOWN
from bloodmark.report.section import Section

CHANCE_LINE: dict[str, Any] = {"linestyle": "--", "color": "0.6", "linewidth": 1}
SIZE = (4.6, 3.3)
TABLES = {
    "grouped": "Scores with each level of a technical factor kept in one fold, and the AUROC by subject.",
    "differences": "Differences in AUROC (first minus second) on the same subjects, with 95% intervals.",
}


def show_design(part: Section, evidence: Evidence) -> None:
    rows = [
        (v.factor.name, v.factor.source, *v.association[:2], v.level, v.message) for v in evidence.verdicts
    ]
    if rows:
        table = pd.DataFrame(rows, columns=["factor", "source", "strength", "p", "level", "finding"])
        caption = "How closely each factor follows the label: from 0, not at all, to 1, completely."
        part.table("confounding", table.sort_values("strength", ascending=False, kind="stable"), caption)
    if len(copies := evidence.tables["copies"]):
        part.table(
            "near_copies", copies, "Near copies, found without labels. Each pair stays in one fold.", 8
        )
    if evidence.haemolysis:
        table = evidence.sheet[["sample", "label"]].assign(log2_ratio=evidence.haemolysis.values)
        table = table.drop_duplicates("sample").sort_values("log2_ratio", ascending=False, kind="stable")
        part.table("haemolysis", table, "Haemolysis: log2(miR-451a / miR-23a-3p), highest first.", 5)


def show_scores(part: Section, evidence: Evidence, prevalence: float | None) -> None:
    tables = evidence.tables
    if "baselines" in tables:
        caption = (
            "Each model beside baselines that are given none of its features. Intervals are the AUROC's. "
            "A baseline below 0.5 is no better than chance: pooling folds pushes a useless one down."
        )
        part.table("baselines", tables["baselines"], caption)
    if len(optimism := tables.get("optimism", pd.DataFrame())):
        caption = (
            "LEAKY scores, from a split that puts a subject's samples on both sides, beside the honest ones."
        )
        part.table("audit_optimism", optimism[optimism["metric"].isin(SHOWN)], caption)
    for name, caption in TABLES.items():
        if len(tables.get(name, ())):
            part.table(f"audit_{name}", tables[name], caption)
    if prevalence is not None and "predictive_values" in tables:
        stated = tables["predictive_values"].query("prevalence == @prevalence")
        part.table(
            "predictive_values", stated, "Predictive values at the stated prevalence, with 95% bounds."
        )


def draw_figures(part: Section, evidence: Evidence, prevalence: float | None) -> None:
    if evidence.permutations:
        draw_permutations(part, evidence)
    if "learning" in evidence.tables:
        draw_learning_curve(part, evidence)
    if evidence.calibrations:
        draw_calibration(part, evidence)
    if "predictive_values" in evidence.tables:
        draw_predictive_values(part, evidence, prevalence)


def draw_permutations(part: Section, evidence: Evidence) -> None:
    test = evidence.permutations
    assert test is not None
    table = pd.DataFrame(
        {"labels": ["true"] + ["shuffled"] * len(test.shuffled), "auroc": [test.observed, *test.shuffled]}
    )
    caption = f"The {evidence.models[0]} pipeline refitted to shuffled labels until the answer was clear (p = {test.p:.2g})."
    with part.figure("permutation_test", table, caption, SIZE) as figure:
        axes = figure.subplots()
        axes.hist(test.shuffled, bins=30, range=(0, 1), color="0.7", label="Shuffled labels")
        axes.axvline(test.observed, color="C1", label="True labels")
        axes.set(xlabel="AUROC", ylabel="Refits", xlim=(0, 1.02))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper center", ncols=2)


def draw_learning_curve(part: Section, evidence: Evidence) -> None:
    table = evidence.tables["learning"]
    caption = f"The {evidence.models[0]} model trained on fewer subjects, with 95% intervals. The dashed line is chance."
    with part.figure("learning_curve", table, caption, SIZE) as figure:
        axes = figure.subplots()
        axes.plot(table["subjects"], table["auroc"], marker="o")
        axes.fill_between(table["subjects"], table["ci_low"], table["ci_high"], alpha=0.15)
        axes.axhline(0.5, **CHANCE_LINE)
        axes.set(xlabel="Subjects in training", ylabel="AUROC", ylim=(0, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def draw_calibration(part: Section, evidence: Evidence) -> None:
    question = evidence.question
    table = pd.concat(found.curve.assign(model=model) for model, found in evidence.calibrations.items())
    event = question.positive if len(question.classes) == 2 else "the likeliest class"
    caption = "Calibration: on the dashed line, probabilities come true as often as they say. Larger dots hold more."
    with part.figure("calibration", table, caption, SIZE) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], **CHANCE_LINE)
        for model, rows in table.groupby("model", sort=False):
            axes.plot(rows["probability"], rows["observed"], label=model)
            axes.scatter(
                rows["probability"],
                rows["observed"],
                8 + 150 * rows["predictions"] / rows["predictions"].sum(),
            )
        axes.set(xlabel=f"Probability of {event}", ylabel="Share that came true")
        axes.legend(loc="upper left")


def draw_predictive_values(part: Section, evidence: Evidence, prevalence: float | None) -> None:
    table = evidence.tables["predictive_values"]
    caption = "Predictive values against prevalence. The band holds the first model's 95% bounds."
    if prevalence is not None:
        caption += " The dashed line is the stated prevalence."
    with part.figure("predictive_values", table, caption, (7.5, 3.2)) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, value, title in zip(panels, ("ppv", "npv"), ("Positive", "Negative"), strict=True):
            for model, rows in table.groupby("model", sort=False):
                axes.plot(rows["prevalence"], rows[value], label=model)
                if model == evidence.models[0]:
                    axes.fill_between(
                        rows["prevalence"], rows[f"{value}_low"], rows[f"{value}_high"], alpha=0.15
                    )
            if prevalence is not None:
                axes.axvline(prevalence, **CHANCE_LINE)
            axes.set(
                xscale="log",
                xlabel=f"Prevalence of {evidence.question.positive}",
                title=f"{title} predictive value",
            )
            axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
        panels[0].set_ylim(0, 1.03)
        panels[1].legend(loc="lower left")
