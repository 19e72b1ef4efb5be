"""Figures that compare analyses and protocols with printed values, as grouped bars."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bloodmark.depth.sweep import KEYS
from bloodmark.display.scores import TITLES
from bloodmark.display.section import Section
from bloodmark.papers.figure_tables import COUNTED, PRINTED, figure_table, series_results
from bloodmark.results import StudyResults
from bloodmark.settings.figures import FigureSettings
from bloodmark.validation.metrics import SCORE_COLUMNS, stacked
from bloodmark.validation.protocols import GROUPED

LEAKY_COLOURS = ("#E69F00", "#D55E00", "#CC79A7")
OWN_COLOURS = {GROUPED: "#0072B2", COUNTED: "#0072B2", PRINTED: "#999999"}
WIDTH, PANEL_HEIGHT = 8, 2.3


def metric_title(name: str) -> str:
    return TITLES.get(name, name.replace("_", " ").capitalize())


def show_figures(results: StudyResults, section: Section) -> None:
    scores = stacked(
        map(pd.read_parquet, results.protocols), ["analysis", "model", "protocol", *SCORE_COLUMNS]
    )
    sweeps = stacked([results.kept("sweep")], ["analysis", *KEYS, *SCORE_COLUMNS])
    for settings, sources in zip(results.figures, results.series, strict=True):
        known = [series_results(source, scores, sweeps) if source else None for source in sources]
        add_figure(section, settings, figure_table(settings, known))


def add_figure(section: Section, settings: FigureSettings, table: pd.DataFrame) -> None:
    caption = f"{settings.caption} Simulated data.".strip() if section.simulated else settings.caption
    if settings.show == "times":
        with section.figure(settings.name, table, caption, size=(WIDTH, 3.2)) as figure:
            draw_times(figure, table)
        return
    panels, value_title, mark_title = arrange(settings, table)
    with section.figure(
        settings.name, table, caption, size=(WIDTH, 0.7 + PANEL_HEIGHT * len(panels))
    ) as figure:
        colours = source_colours(table)
        for (axes,), (title, rows) in zip(figure.subplots(len(panels), squeeze=False), panels, strict=True):
            draw_bars(axes, rows, colours, scores=settings.show != "classes")
            axes.set(ylabel=value_title, xlabel=mark_title)
            axes.set_title(title, loc="left", pad=0)
        add_legend(figure, colours)
    if settings.show == "sizes":
        columns = {"x": "size", "source": "protocol", "value": settings.metrics[0]}
        shown = table.drop(columns="size", errors="ignore").rename(columns=columns).dropna(axis=1, how="all")
        section.table(settings.name, shown, "The same by size, with the number of rows analysed.", shown=40)


def arrange(settings: FigureSettings, table: pd.DataFrame) -> tuple[list[tuple[str, pd.DataFrame]], str, str]:
    """The panels with their titles, then the titles of the vertical and horizontal axes."""
    metric = metric_title(settings.metrics[0])
    if settings.show == "sub_datasets":
        by_size = table.groupby(["series", "size"], sort=False)
        return (
            [(f"{series}, size {size:g}", rows) for (series, size), rows in by_size] or [("", table)],
            metric,
            "",
        )
    if settings.show == "scores" and table["x"].nunique() == 1:
        return [("", table.assign(x=table["series"]))], metric, ""
    if settings.show == "scores":
        table = table.assign(x=table["x"].map(metric_title))
    titles = {"scores": ("Score", ""), "classes": ("Samples", ""), "sizes": (metric, "Fragment size")}
    return list(table.groupby("series", sort=False)), *titles[settings.show]


def source_colours(table: pd.DataFrame) -> dict[str, str]:
    """Honest scores first and printed ones last, in the same colours in every figure."""
    sources = table["source"].unique().tolist()
    leaky = [source for source in sources if source not in OWN_COLOURS]
    colours = OWN_COLOURS | {
        name: LEAKY_COLOURS[place % len(LEAKY_COLOURS)] for place, name in enumerate(leaky)
    }
    return {name: colours[name] for name in (GROUPED, COUNTED, *leaky, PRINTED) if name in sources}


def draw_bars(axes: Axes, table: pd.DataFrame, colours: dict[str, str], scores: bool) -> None:
    marks = table["x"].unique().tolist()
    width = 0.8 / len(colours)
    crowded = len(marks) * len(colours) > 24
    for place, mark in enumerate(marks):
        rows = table[table["x"] == mark].set_index("source")
        present = [source for source in colours if source in rows.index]
        for position, source in enumerate(present):
            x, row = place + (position - (len(present) - 1) / 2) * width, rows.loc[source]
            if pd.isna(row["value"]):
                axes.text(x, 0.03, row["note"], rotation=90, ha="center", color=colours[source], fontsize=8)
                continue
            axes.bar(x, row["value"], width * 0.94, color=colours[source])
            axes.vlines(x, row["ci_low"], row["ci_high"], color="black", linewidth=0.8)
            label = f"{row['value']:.2f}" if scores else f"{row['value']:.0f}"
            top = np.nanmax([row["value"], row["ci_high"]])
            style = {
                "fontsize": 6.5 if crowded else 7.5,
                "rotation": 90 if crowded else 0,
                "ha": "center",
                "va": "bottom",
            }
            axes.annotate(label, (x, top), (0, 2), textcoords="offset points", **style)  # type: ignore[arg-type]
    axes.set_xticks(range(len(marks)), [fill(mark, max(8, 90 // len(marks))) for mark in marks])
    axes.set_xlim(-0.6, len(marks) - 0.4)
    if scores:
        axes.set(ylim=(0, 1.2), yticks=np.linspace(0, 1, 6))
        axes.spines["left"].set_bounds(0, 1)
    else:
        axes.margins(y=0.12)
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def add_legend(figure: Figure, colours: dict[str, str]) -> None:
    names = {GROUPED: "grouped (honest)"}
    handles = [Patch(color=colour, label=names.get(source, source)) for source, colour in colours.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))


def draw_times(figure: Figure, table: pd.DataFrame) -> None:
    """Measured and printed times come from different machines, so each has an axis of its own."""
    series = table["series"].unique()
    sources = list(table.groupby("source", sort=False))
    for axes, (source, rows) in zip(
        figure.subplots(1, len(sources), sharey=True, squeeze=False)[0], sources, strict=True
    ):
        total = pd.Series(0.0, index=series)
        for stage, of_stage in rows.groupby("x", sort=False):
            minutes = of_stage.set_index("series")["value"].reindex(series, fill_value=0)
            colour = OWN_COLOURS[PRINTED] if source == PRINTED else None
            bars = axes.barh(
                [fill(name, 22) for name in series], minutes, left=total, label=stage, color=colour
            )
            total += minutes
        axes.bar_label(bars, [f"{value:.3g}" if value else "" for value in total], padding=3)
        title = "Printed" if source == PRINTED else "Measured, summed over jobs"
        axes.set(title=title, xlabel="Minutes", xlim=(0, 1.15 * total.max()))
    figure.axes[0].invert_yaxis()
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def show_protocols(results: StudyResults, section: Section) -> None:
    if not results.has_leaky or (scores := stacked(map(pd.read_parquet, results.protocols))).empty:
        return
    section.text(
        "A leaky protocol splits files or fragments at random, so one subject can be on both sides. Its score "
        "is no estimate for new subjects, and is shown only to compare with studies that used it."
    )
    balanced = scores[scores["metric"] == "balanced_accuracy"]
    table = balanced.pivot_table("value", ["analysis", "model"], "protocol", sort=False)
    table = table.reindex(columns=list(dict.fromkeys([GROUPED, *table.columns])))
    table = table.map(lambda value: "not estimable" if pd.isna(value) else f"{value:.3f}").reset_index()
    caption = "Balanced accuracy by protocol. protocol_metrics.tsv has every score with its interval."
    section.table("protocols", table, caption, shown=100)
