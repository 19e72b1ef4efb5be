"""All that decides a model, apart from its training data."""

from pathlib import Path

from pydantic import BaseModel, Field

from bloodmark.errors import InputError
from bloodmark.kinds import kind_named
from bloodmark.models.registry import InputType
from bloodmark.settings.models import ModelSettings
from bloodmark.settings.tables import PreprocessSettings


class ModelSpec(BaseModel, frozen=True, defer_build=True):
    kind: str
    model: ModelSettings
    preprocess: PreprocessSettings = Field(default_factory=PreprocessSettings)
    seed: int = 1
    positive: str | None = None
    small_rnas: Path | None = (
        None  # a study's counted small RNAs, if the model takes those and not the matrix's features
    )

    @property
    def input_type(self) -> InputType:
        model, accepted = self.model, self.model.traits.input_types
        # Selection, oversampling and covariates are defined on scaled numbers.
        if (model.select or model.oversample or model.covariates) and "numeric" in accepted:
            return "numeric"
        if model.covariates and model.traits.locked:
            raise InputError(
                f"The model {model.name!r} is an assay of the measurements alone. Remove its `covariates`, and list "
                "them under audit.clinical to score it together with them."
            )
        for input_type in accepted:
            if input_type in kind_named(self.kind).input_types:
                return input_type
        raise InputError(f"The model {model.model!r} needs {accepted[0]}, but this study holds {self.kind}.")
