"""A question asked of the study, and how its answer is validated."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from bloodmark.settings.base import OneOrMore, Settings
from bloodmark.settings.comparisons import PanelSettings, UnivariateSettings
from bloodmark.settings.fragments import FragmentSettings
from bloodmark.settings.models import ModelSettings

# A value of the sheet, which YAML may have read as a number or a truth value.
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]


class ValidationSettings(Settings):
    scheme: Literal["kfold", "holdout", "balanced", "loo", "loso", "lobo", "split"] = "kfold"
    """How samples are split; see [methods](methods.md#validation). A subject is never on both sides."""
    folds: int = Field(5, ge=2, le=1000)
    """Folds of `kfold`; fewer are used if the smallest class has fewer subjects."""
    repeats: int = Field(5, ge=1, le=1000)
    """Repeats of `kfold`, `holdout` and `balanced`."""
    test_size: float = Field(0.3, gt=0, lt=1)
    """The share of subjects in each test set of `holdout`."""
    test_per_class: int = Field(30, ge=1)
    """The subjects of each class in each test set of `balanced`."""
    stratify_by: str | None = None
    """A column of sub-classes to spread evenly over outer and inner folds."""
    if_too_small: Literal["stop", "report"] = "stop"
    """With `report`, an analysis with too few subjects is called not estimable and the others go on."""
    hold_out_studies: bool = True
    """Where the sheet has two or more studies, also score each with a model trained on the others."""
    jobs: int | None = Field(None, ge=1, le=1000)
    """How many jobs share each model's folds. By default up to 8, by the amount of work."""

    def fold_count(self, subjects: int, batches: int) -> int:
        """The most folds that the scheme makes, known before the data are read."""
        match self.scheme:
            case "loo" | "loso":
                return subjects
            case "lobo":
                return batches
            case "holdout" | "balanced":
                return self.repeats
        return self.folds * self.repeats


class Range(Settings):
    min: float | None = None
    """The least value kept."""
    max: float | None = None
    """The greatest value kept."""


class Threshold(Settings):
    column: str
    """A numeric column of the sheet."""
    at: float
    """Values from here up get the label `above`."""
    below: Text = "low"
    """The label of smaller values."""
    above: Text = "high"
    """The label of the rest, and the positive class unless one is named."""


class Analysis(Settings):
    name: str = "main"
    """Set from the analysis's key."""
    label: str = "label"
    """The column to predict. Samples with none are left out."""
    threshold: Threshold | None = None
    """Make the labels from a numeric column instead."""
    classes: dict[Text, Annotated[list[Text], OneOrMore]] = {}
    """Each class with the labels merged into it. Samples with other labels are left out."""
    positive: Text | None = None
    """The class of interest. Of two, the default is the one not named like a control, else the rarer."""
    subset: dict[str, Range | Annotated[list[Text], OneOrMore]] = {}
    """Keep samples whose columns have these values, or lie in `{min, max}`."""
    merge_by: str | None = None
    """Average a subject's table rows that share this column's value; `subject` averages them all."""
    merge_width: float | None = Field(None, gt=0)
    """Round a numeric `merge_by` column down to a multiple of this first: 1 makes whole days."""
    subgroups: Annotated[list[str], OneOrMore] = []
    """Columns to break the scores down by."""
    adjust: Annotated[list[str], OneOrMore] = []
    """Columns that the [differential tests](differential.md) adjust for, beside `batch` and `study`."""
    models: Annotated[list[ModelSettings], OneOrMore] = []
    """Replaces the study's `models`."""
    validation: ValidationSettings = Field(default_factory=ValidationSettings)
    """Overrides keys of the study's `validation`."""
    brief: bool = False
    """Scores only: no biomarkers, differential tests, PCA or audit refits."""
    fragments: FragmentSettings = Field(default_factory=FragmentSettings)
    """Work on blocks of each sample's reads."""
    panel: PanelSettings = Field(default_factory=PanelSettings)
    """Rank features and compare them with an expert's panel."""
    univariate: UnivariateSettings = Field(default_factory=UnivariateSettings)
    """Test each feature alone."""

    @property
    def label_column(self) -> str:
        return self.threshold.column if self.threshold else self.label

    @model_validator(mode="after")
    def with_experts_model(self) -> Self:
        added = [model for model in self.panel.compared(self.models) if model not in self.models]
        return self.model_copy(update={"models": self.models + added}) if added else self

    @model_validator(mode="after")
    def distinct_names(self) -> Self:
        names = [model.name for model in self.models]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two models are called {twice[0]!r}. Give each a `name`.")
        labels = [label.casefold() for members in self.classes.values() for label in members]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"the label {twice[0]!r} is merged into two classes.")
        return self
