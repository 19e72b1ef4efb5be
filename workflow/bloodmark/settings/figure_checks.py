"""Configured figures refer to analyses and models that exist."""

from bloodmark.errors import InputError, suggest
from bloodmark.settings.figures import FigureSettings, SeriesSettings
from bloodmark.settings.study import StudyConfig


def check_figures(config: StudyConfig) -> None:
    names = [figure.name.casefold() for figure in config.figures]
    for figure in config.figures:
        if names.count(figure.name.casefold()) > 1:
            raise InputError(f"Two figures are called {figure.name!r}. Rename one.")
        for series in figure.series:
            check_series(figure, series, config)


def check_series(figure: FigureSettings, series: SeriesSettings, config: StudyConfig) -> None:
    if series.analysis is None:
        return
    where = f"Figure {figure.name!r}"
    if series.analysis not in config.analyses:
        known = suggest(series.analysis, config.analyses)
        raise InputError(f"{where}: there is no analysis {series.analysis!r}. {known}")
    analysis = config.analyses[series.analysis]
    models = [model.name for model in analysis.models]
    if series.model is not None and series.model not in models:
        known = suggest(series.model, models)
        raise InputError(f"{where}: analysis {analysis.name!r} has no model {series.model!r}. {known}")
    if figure.show in ("sizes", "sub_datasets") and not analysis.fragments.sweep:
        raise InputError(
            f"{where} shows a sweep, but analysis {analysis.name!r} has none. Set its `fragments.sweep`."
        )
