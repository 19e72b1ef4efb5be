"""Each study held out in turn: the summary, the forest plot and the headline."""

import numpy as np
import pandas as pd

from bloodmark.display.scores import TITLES
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.external.meta_analysis import summarise_studies
from bloodmark.validation.outcome import Outcome
from bloodmark.wording import shortened, with_interval

SUMMARY = "random-effects summary"
POOLED = "pooled cross-validation"
# With fewer, the variance between studies is hardly known.
ENOUGH_STUDIES = 5
INTERVALS = {
    "95% interval": "ci",
    "Hartung-Knapp interval": "hartung_knapp",
    "prediction interval": "new_study",
}


def main_scores(metrics: pd.DataFrame, predictions: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """A row for each model and study, with its `subjects`."""
    subjects = predictions.groupby(["model", "study"])["group"].nunique().rename("subjects")
    main = metrics[metrics["metric"] == outcome.main_metric].drop(columns="metric")
    return main.join(subjects, on=["model", "study"]).reset_index(drop=True)


def studies_sentence(scores: pd.DataFrame, outcome: Outcome) -> str:
    """For the headline. `scores` are one model's `main_scores`."""
    scored, title = scores.dropna(subset="value"), TITLES[outcome.main_metric]
    if summary := summarise_studies(scores, outcome)[0]:
        pooled = with_interval(summary["value"], summary["ci_low"], summary["ci_high"])
        return (
            f" With each study held out in turn, the random-effects {title} was {pooled}, and the {len(scored)} "
            f"studies ranged from {scored['value'].min():.2f} to {scored['value'].max():.2f}."
        )
    return "".join(
        f" With study {row.study!r} held out, its {title} was {with_interval(row.value, row.ci_low, row.ci_high)}."
        for row in scored.itertuples()
    )


def show_summary(part: Section, scores: pd.DataFrame, pooled: pd.DataFrame, outcome: Outcome) -> None:
    """`pooled` are the metrics of cross-validation, which mixes the studies."""
    summaries, rows = [], []
    for model, own in scores.groupby("model", sort=False):
        summary, weights = summarise_studies(own, outcome)
        rows += own.assign(row="study", weight=weights).dropna(subset="value").to_dict("records")
        if summary:
            summaries.append({"model": model} | summary)
            rows.append(summaries[-1] | {"row": SUMMARY})
        mixed = pooled[(pooled["model"] == model) & (pooled["metric"] == outcome.main_metric)]
        rows += mixed.assign(row=POOLED).to_dict("records")
    table = pd.DataFrame(rows).reindex(
        columns=["model", "row", "study", "subjects", "weight", "value", "ci_low", "ci_high"]
    )
    if (table["row"] == "study").any():
        draw_forest(part, table, outcome)
    if summaries:
        caption = (
            f"The random-effects summary of the {TITLES[outcome.main_metric]}, by restricted maximum likelihood. Hartung "
            "and Knapp's interval allows for the small number of studies. From three studies on, the 95% "
            "prediction interval says where a new study's score would lie. τ² is the variance between studies on "
            "the logit scale, and I² its share of all the variance."
        )
        if summaries[0]["studies"] < ENOUGH_STUDIES:
            caption += " So few studies say little of how much laboratories differ, so the first interval is too narrow."
        table = pd.DataFrame(summaries)
        part.table("study_summary", table, caption, on_page=readable_summary(table, outcome))


def readable_summary(table: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    readable = table[["model", "studies"]].assign(**{TITLES[outcome.main_metric]: table["value"].round(2)})
    for title, stem in INTERVALS.items():
        ends = table[[f"{stem}_low", f"{stem}_high"]].dropna()
        if len(ends):
            readable[title] = ends.apply(lambda row: "{:.2f} to {:.2f}".format(*row), axis=1)
    return readable.assign(**{"τ²": table["tau_squared"], "I²": table["i_squared"].map("{:.0%}".format)})


def draw_forest(part: Section, table: pd.DataFrame, outcome: Outcome) -> None:
    title, by_model = TITLES[outcome.main_metric], table.groupby("model", sort=False)
    caption = (
        f"Forest plot: each study's {title} under a model trained on the others, with its 95% interval. A square's "
        "area shows the study's weight, and the diamond the random-effects summary. The circle is the "
        "cross-validation that mixes the studies."
    )
    sizes = by_model.size().to_numpy()
    with part.figure("study_forest", table, caption, (7.5, 0.4 + (0.6 + 0.27 * sizes).sum())) as figure:
        panels = figure.subplots(len(sizes), 1, sharex=True, squeeze=False, height_ratios=sizes)[:, 0]
        for axes, (model, rows) in zip(panels, by_model, strict=True):
            names = []
            for y, row in enumerate(rows.itertuples()):
                names.append(
                    f"{shortened(row.study)} (n = {row.subjects:.0f})" if row.row == "study" else row.row
                )
                if row.row == SUMMARY:
                    corners = [row.ci_low, row.value, row.ci_high, row.value]
                    axes.fill(corners, [y, y - 0.3, y, y + 0.3], color="C1")
                    continue
                colour, marker = ("C0", "s") if row.row == "study" else ("0.4", "o")
                axes.plot([row.ci_low, row.ci_high], [y, y], color=colour)
                axes.scatter(
                    row.value, y, 20 + 100 * np.nan_to_num(row.weight), colour, marker, clip_on=False
                )
            axes.axvline(outcome.chance, **CHANCE_LINE)
            axes.set(title=model, ylim=(len(rows) - 0.5, -0.5))
            axes.set_yticks(range(len(rows)), names)
            numbers = axes.secondary_yaxis("right")
            numbers.set_yticks(
                range(len(rows)), [with_interval(r.value, r.ci_low, r.ci_high, "") for r in rows.itertuples()]
            )
            numbers.tick_params(length=0, pad=8)
            numbers.spines["right"].set_visible(False)
        panels[-1].set_xlabel(title)
        panels[-1].set_xlim(right=min(panels[-1].get_xlim()[1], outcome.limits(outcome.main_metric)[1]))
