"""A model, and the steps and tuning around it."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from bloodmark.errors import suggest
from bloodmark.models.registry import MODELS, ModelType
from bloodmark.settings.base import OneOrMore, Settings


class ModelSettings(Settings):
    model: str
    """One of the models in [models](models.md). A bare name in the list means `{model: NAME}`."""
    name: str = ""
    """Its name in the outputs, needed when one model is listed twice."""
    params: dict[str, Any] = {}
    """Parameters of the estimator."""
    features: Annotated[list[str], OneOrMore] | None = None
    """Use only these features, such as an expert's panel. With `covariates`, `[]` uses the covariates alone."""
    covariates: Annotated[list[str], OneOrMore] = []
    """Sheet columns to add to the features."""
    select: Literal["linear_svm", "consensus"] | None = None
    """Select features inside each fold, by linear SVM weights or by the consensus of three rankings."""
    top: int | None = Field(None, ge=1)
    """How many features to select. Without it, `linear_svm` keeps those above the mean weight."""
    oversample: Literal["random", "smote"] | None = None
    """Balance the classes of each training fold."""
    grid: dict[str, Annotated[list[Any], Field(min_length=1), OneOrMore]] = {}
    """Values of the estimator's parameters to choose among, by inner cross-validation."""
    objective: Literal["auroc", "auprc", "balanced_accuracy", "accuracy", "f1"] = "balanced_accuracy"
    """What tuning and the threshold maximise; `f1` is that of the positive class."""
    inner_folds: int = Field(5, ge=2)
    """Folds of the inner cross-validation."""
    tune_threshold: bool = False
    """Choose the probability threshold of a two-class model on inner folds."""

    @property
    def traits(self) -> ModelType:
        return MODELS[self.model]

    @property
    def covariates_alone(self) -> bool:
        return self.features == [] and bool(self.covariates)

    @property
    def tuned(self) -> bool:
        return bool(self.grid) or self.tune_threshold

    @model_validator(mode="before")
    @classmethod
    def from_name(cls, given: Any) -> Any:
        given = {"model": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or not isinstance(model := given.get("model"), str):
            return given
        if model not in MODELS:
            raise ValueError(f"there is no model {model!r}. {suggest(model, MODELS)}")
        return given | {"name": given.get("name") or model}
