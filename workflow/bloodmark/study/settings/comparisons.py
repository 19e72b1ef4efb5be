"""Feature rankings, expert panels and univariate tests."""

from typing import Literal

from pydantic import Field

from bloodmark.errors import InputError, suggest
from bloodmark.study.settings.base import Settings
from bloodmark.study.settings.models import ModelSettings


class PanelSettings(Settings):
    top: int | None = Field(None, ge=1)
    """List this many features by the consensus of three rankings. With `expert`, the default is its number."""
    expert: str | None = None
    """The name of one of the analysis's models whose `features` are an expert's panel."""
    against: str | None = None
    """The model to compare the expert's with; by default the first other one."""

    def compared(self, models: list[ModelSettings]) -> list[ModelSettings]:
        """The expert's model and the other; none without an `expert`."""
        by_name = {model.name: model for model in models}
        for key, name in (("expert", self.expert), ("against", self.against)):
            if name is not None and name not in by_name:
                raise InputError(
                    f"Config key panel.{key}: there is no model {name!r}. {suggest(name, by_name)}"
                )
        if self.expert is None:
            if self.against:
                raise InputError("Config key panel.against needs panel.expert, the model to compare it with.")
            return []
        if not by_name[self.expert].features:
            raise InputError(
                f"Config key panel.expert: give the model {self.expert!r} the panel as its `features`."
            )
        others = [
            model for model in models if model.name != self.expert and self.against in (None, model.name)
        ]
        if not others:
            raise InputError(f"Config key panel.expert: list another model to compare {self.expert!r} with.")
        return [by_name[self.expert], others[0]]


class UnivariateSettings(Settings):
    test: bool | None = None
    """Run a Mann-Whitney test of each feature, with Holm's correction. By default only for analytes."""
    unit: Literal["subject", "sample"] = "subject"
    """`subject` tests each subject's median. `sample` counts visits as independent, which overstates the evidence."""
