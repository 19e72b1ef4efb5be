"""The configured figures, and the table of scores by protocol."""

from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.evaluation.comparison_tables import Results, benchmark_minutes, figure_table
from bloodmark.evaluation.protocols import SCORE_COLUMNS, stacked
from bloodmark.report.comparison_figures import add_figure, add_protocols
from bloodmark.report.section import Section
from bloodmark.study.settings.figures import FigureSettings
from bloodmark.tsv import write_tsv


def load_results(source: dict[str, Any] | None) -> Results | None:
    if source is None:
        return None
    tables = {name: pd.read_parquet(source[name]) for name in ("scores", "sweep") if name in source}
    minutes = {stage: benchmark_minutes(files) for stage, files in source.get("benchmarks", {}).items()}
    own = {name: table[table["model"] == source["model"]] for name, table in tables.items()}
    return Results(source["classes"], minutes=minutes, **own)


def draw(
    section: Path, figures: list[FigureSettings], sources: list[list[dict[str, Any] | None]], simulated: bool
) -> None:
    """`sources` names, for each series of each figure, its model, class sizes and files."""
    with Section(section, "Comparisons", simulated=simulated) as page:
        for figure, of_figure in zip(figures, sources, strict=True):
            add_figure(page, figure, figure_table(figure, [load_results(source) for source in of_figure]))


def tabulate(scores: list[Path], table: Path, section: Path, analyses: list[str], simulated: bool) -> None:
    parts = [pd.read_parquet(path).assign(analysis=name) for name, path in zip(analyses, scores, strict=True)]
    everything = stacked(parts).reindex(columns=["analysis", "model", "protocol", *SCORE_COLUMNS])
    write_tsv(everything, table)
    with Section(section, "Honest and leaky protocols", simulated=simulated) as page:
        add_protocols(page, everything)
