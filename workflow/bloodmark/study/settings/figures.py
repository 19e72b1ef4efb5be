"""Figures that compare analyses, beside values printed elsewhere."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bloodmark.study.settings.base import OneOrMore, Settings

Metric = Literal["sensitivity", "specificity", "precision", "accuracy", "f1", "balanced_accuracy", "auroc"]


class SeriesSettings(Settings):
    analysis: str | None = None
    """The analysis to show. Leave it out to show `printed` values alone."""
    model: str | None = None
    """One of its models; by default the first."""
    title: str = ""
    """Its name in the figure; by default the analysis's."""
    printed: dict[str, float] = {}
    """Published values to draw beside ours, by metric (0 to 1), class, fragment size or `minutes`."""


class FigureSettings(Settings):
    name: str = Field(min_length=1)
    """The name of its files in `figures/`."""
    caption: str = ""
    """The text under it."""
    show: Literal["scores", "classes", "sub_datasets", "sizes", "times"] = "scores"
    """Scores, samples per class, a sweep by sub-dataset or by size, or the jobs' measured times."""
    series: Annotated[list[SeriesSettings], OneOrMore] = Field(min_length=1)
    """What to compare."""
    metrics: Annotated[list[Metric], OneOrMore] = Field(["balanced_accuracy"], min_length=1)
    """The scores to draw. A sweep is drawn for the first."""

    @model_validator(mode="after")
    def check_series(self) -> Self:
        for series in self.series:
            if series.analysis is None and not (series.title and series.printed and self.show == "scores"):
                raise ValueError(
                    f"a series of figure {self.name!r} has no `analysis`. Only `show: scores` allows that, "
                    "with a `title` and `printed` values."
                )
        return self
