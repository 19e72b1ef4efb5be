"""Feature rankings, expert panels and univariate tests."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bloodmark.errors import suggest
from bloodmark.io.feature_list import read_feature_list
from bloodmark.models.registry import MODELS
from bloodmark.settings.base import InputFile, OneOrMore, Settings
from bloodmark.settings.models import ModelSettings


class PanelSettings(Settings):
    top: int | None = Field(None, ge=1)
    """List this many features by the consensus of three rankings. With an expert's panel, the default is its size."""
    expert: Annotated[list[str], OneOrMore] = []
    """An expert's features, spelt as in the table. This adds the model `MODEL_expert`, which uses only them."""
    expert_file: InputFile | None = None
    """A file that replaces `expert`: one name a line, or a table with a `feature` column."""
    against: str | None = None
    """The model to refit on the expert's panel and compare with it; by default the first."""

    @model_validator(mode="after")
    def read_expert_file(self) -> Self:
        """Jobs and saved models get the names, so that none depends on the file."""
        if self.expert_file is None:
            return self
        return self.model_copy(update={"expert": read_feature_list(self.expert_file), "expert_file": None})

    def compared(self, models: list[ModelSettings]) -> list[ModelSettings]:
        """The expert's model and the one that it copies; none without an expert."""
        if not self.expert or not models:
            if self.against and not self.expert:
                raise ValueError("panel.against needs a panel to compare with, in `expert` or `expert_file`.")
            return []
        by_name = {model.name: model for model in models}
        if self.against and self.against not in by_name:
            raise ValueError(
                f"panel.against: there is no model {self.against!r}. {suggest(self.against, by_name)}"
            )
        other = by_name[self.against] if self.against else models[0]
        if "reads" in MODELS[other.model].input_types:
            raise ValueError(
                f"the model {other.name!r} takes whole reads, not a panel. Name another in panel.against."
            )
        changes = {"name": f"{other.name}_expert", "features": self.expert, "select": None, "top": None}
        return [other.model_copy(update=changes), other]


class UnivariateSettings(Settings):
    test: bool | None = None
    """Run a Mann-Whitney test of each feature, with Holm's correction. By default only for analytes."""
    unit: Literal["subject", "sample"] = "subject"
    """`subject` tests each subject's median. `sample` counts visits as independent, which overstates the evidence."""
