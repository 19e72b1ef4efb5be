"""What each series of a configured figure rests on. Planning a run reads this."""

from collections import Counter
from typing import Any

from bloodmark.paths import file_name
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.figures import FigureSettings, SeriesSettings
from bloodmark.settings.models import ModelSettings
from bloodmark.study.study import Study

BUILTIN_RULES = ("collapse_reads",)
TOOL_RULES = ("stage_reads", "fastqc_before", "trimmomatic", "fastqc_after", "convert_reads")


def figure_series(study: Study) -> list[list[dict[str, Any] | None]]:
    """For each series of each figure: its model, class sizes and timings; None if it has only printed values."""

    def source(figure: FigureSettings, series: SeriesSettings) -> dict[str, Any] | None:
        if series.analysis is None:
            return None
        analysis = study.config.analyses[series.analysis]
        model = next(model for model in analysis.models if series.model in (None, model.name))
        return {
            "analysis": analysis.name,
            "model": model.name,
            "classes": Counter(row["label"] for row in study.rows[analysis.name]),
            "benchmarks": timed_jobs(study, analysis, model) if figure.show == "times" else {},
        }

    return [[source(figure, series) for series in figure.series] for figure in study.config.figures]


def timed_jobs(study: Study, analysis: Analysis, model: ModelSettings) -> dict[str, list[str]]:
    """The jobs behind a model's scores, by stage, as they are named in `benchmarks/`."""
    folder = f"cross_validate/{file_name(analysis.name)}/{file_name(model.name)}"
    folds = [f"{folder}/{chunk}" for chunk in range(study.fold_jobs(analysis, model))]
    if not study.has_reads:
        return {"validation": folds}
    samples = [file_name(row["sample"]) for row in study.rows[analysis.name]]
    fragments, builtin = analysis.fragments, study.config.reads.engine == "builtin"
    features = ["count_kmers"]
    if fragments.blocks > 1:
        features = [f"cut_fragments/{fragments.blocks}/{fragments.use}"]
        features += [] if builtin else [f"seqkit/{sample}/{fragments.blocks}" for sample in samples]
    reading = [
        f"{rule}/{sample}" for rule in (BUILTIN_RULES if builtin else TOOL_RULES) for sample in samples
    ]
    return {"reading": reading, "features": features, "validation": folds}
