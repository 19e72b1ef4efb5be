"""The numbers behind each configured figure: ours under each protocol, and those printed elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.depth.sweep import ALL_BLOCKS, FIRST_BLOCK
from bloodmark.errors import InputError, listed
from bloodmark.settings.figures import FigureSettings, SeriesSettings
from bloodmark.validation.protocols import GROUPED

PRINTED = "printed"
COUNTED = "this study"
COLUMNS = ["series", "x", "source", "value", "ci_low", "ci_high", "note"]


@dataclass(frozen=True)
class SeriesResults:
    """What is known of one analysis and model."""

    classes: Mapping[str, int]
    scores: pd.DataFrame | None = None  # protocol, metric, value, ci_low, ci_high
    sweep: pd.DataFrame | None = None  # those, with size, sub_dataset and rows
    minutes: Mapping[str, float] | None = None  # by stage


def benchmark_minutes(jobs: list[str]) -> float:
    """The summed wall time of these jobs."""
    files = [Path(f"benchmarks/{job}.tsv") for job in jobs]
    if lost := [file for file in files if not file.exists()]:
        raise InputError(
            f"A figure of times needs {listed(lost, 3)}. Run the study again with `-- --forceall`."
        )
    return sum(pd.read_csv(file, sep="\t")["s"].mean() for file in files) / 60


def series_results(source: dict[str, Any], scores: pd.DataFrame, sweeps: pd.DataFrame) -> SeriesResults:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["analysis"] == source["analysis"]) & (table["model"] == source["model"])]

    minutes = {stage: benchmark_minutes(jobs) for stage, jobs in source["benchmarks"].items()}
    return SeriesResults(source["classes"], own(scores), own(sweeps), minutes)


def figure_table(figure: FigureSettings, results: list[SeriesResults | None]) -> pd.DataFrame:
    """A row for each mark of the figure. `results` follow `figure.series`."""
    parts = []
    for series, known in zip(figure.series, results, strict=True):
        ours = [] if known is None else [own_values(figure, known)]
        parts += [
            part.assign(series=series.label) for part in [*ours, printed_values(figure, series)] if len(part)
        ]
    table = pd.concat(parts, ignore_index=True)
    return table.reindex(columns=[*COLUMNS, *(name for name in ("size", "rows") if name in table)])


def own_values(figure: FigureSettings, results: SeriesResults) -> pd.DataFrame:
    if figure.show == "classes":
        return pd.DataFrame(
            {"x": list(results.classes), "source": COUNTED, "value": results.classes.values()}
        )
    if figure.show == "times":
        assert results.minutes is not None
        return pd.DataFrame(
            {"x": list(results.minutes), "source": COUNTED, "value": results.minutes.values()}
        )
    if figure.show == "scores":
        assert results.scores is not None
        scores = results.scores.assign(x=results.scores["metric"])
        return with_grouped(pd.concat(scores[scores["x"] == name] for name in figure.metrics), figure.metrics)
    assert results.sweep is not None
    sweep = results.sweep[results.sweep["metric"] == figure.metrics[0]]
    if figure.show == "sub_datasets":
        sweep = sweep[sweep["size"] < 1].assign(x=sweep["sub_dataset"])
    else:
        sweep = sweep[sweep["sub_dataset"].isin([FIRST_BLOCK, ALL_BLOCKS])].assign(
            x=sweep["size"].map("{:g}".format)
        )
    return with_grouped(sweep, sweep["x"].unique().tolist() or ["1"])


def with_grouped(scores: pd.DataFrame, marks: list) -> pd.DataFrame:
    """A leaky score never stands without the honest one, or word that there is none."""
    scores = scores.rename(columns={"protocol": "source"})
    if (scores["source"] == GROUPED).any():
        return scores
    places = scores[[name for name in ("x", "size") if name in scores]].drop_duplicates()
    places = places if len(places) else pd.DataFrame({"x": marks})
    return pd.concat([places.assign(source=GROUPED, note="not estimable"), scores])


def printed_values(figure: FigureSettings, series: SeriesSettings) -> pd.DataFrame:
    return pd.DataFrame({"x": list(series.printed), "source": PRINTED, "value": series.printed.values()})
