"""Figures that compare analyses, beside values printed elsewhere."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from bloodmark.errors import suggest
from bloodmark.settings.base import OneOrMore, Settings

Metric = Literal["sensitivity", "specificity", "precision", "accuracy", "f1", "balanced_accuracy", "auroc"]


class SeriesSettings(Settings):
    analysis: str | None = None
    """The analysis to show. Leave it out to show `printed` values alone."""
    model: str | None = None
    """One of its models; by default the first."""
    title: str = ""
    """Its name in the figure; by default the analysis's."""
    printed: dict[str, NonNegativeFloat] = {}
    """Published values to draw beside ours, by metric (0 to 1), class, fragment size or `minutes`."""

    @property
    def label(self) -> str:
        return self.title or " ".join(filter(None, (self.analysis, self.model)))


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
        if len({series.label for series in self.series}) < len(self.series):
            raise ValueError(f"two series of figure {self.name!r} are called the same. Give each a `title`.")
        for series in self.series:
            if series.analysis is None and not (series.title and series.printed and self.show == "scores"):
                raise ValueError(
                    f"a series of figure {self.name!r} has no `analysis`. Only `show: scores` allows that, "
                    "with a `title` and `printed` values."
                )
            for key, value in series.printed.items():
                self.check_printed(key, value)
        return self

    def check_printed(self, key: str, value: float) -> None:
        where = f"figure {self.name!r} has the printed value {key}: {value:g}"
        if self.show == "sub_datasets":
            raise ValueError(f"{where}, but `show: sub_datasets` takes none. Remove it.")
        if self.show == "scores" and key not in self.metrics:
            raise ValueError(f"{where}, which is not among its `metrics`. {suggest(key, self.metrics)}")
        if self.show in ("scores", "sizes") and value > 1:
            raise ValueError(f"{where}, but scores run from 0 to 1. Divide a percentage by 100.")
