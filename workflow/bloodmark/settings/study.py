"""The top level of the config."""

from pathlib import Path
from pkgutil import iter_modules
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bloodmark.paths import PACKAGE
from bloodmark.settings.analysis import Analysis, ValidationSettings
from bloodmark.settings.annotation import AnnotationSettings
from bloodmark.settings.archive import ArchiveSettings
from bloodmark.settings.audit import AuditSettings
from bloodmark.settings.base import InputFile, OneOrMore, Settings
from bloodmark.settings.columns import Columns
from bloodmark.settings.figures import FigureSettings
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.models import ModelSettings
from bloodmark.settings.reads import ReadSettings
from bloodmark.settings.tables import PreprocessSettings, TableSettings
from bloodmark.wording import joined

# Listed without importing them, since the kinds of data read these settings.
TABLE_KINDS = [
    name
    for _, name, _ in iter_modules([str(PACKAGE / "kinds")])
    if not name.startswith("_") and name != "reads"
]


class StudyConfig(Settings):
    extends: Path | None = None
    """Another config, whose keys this one adds to or overrides."""
    title: str = "Biomarker study"
    """The report's heading."""
    samples: InputFile | None = None
    """The sample sheet: TSV, CSV or xlsx."""
    columns: Columns = Field(default_factory=Columns)
    """The sheet's own names for the reserved columns."""
    table: Annotated[list[InputFile], OneOrMore] = []
    """The table of measurements, or several to merge. Leave it out for reads."""
    kind: Literal[*TABLE_KINDS] | None = None  # type: ignore[valid-type]
    """What the table holds."""
    simulate: str | None = None
    """Use this simulated cohort in place of `samples` and `table`."""
    out: Path = Path("results")
    """The output folder; by default `results` in the current folder."""
    seed: int = Field(1, ge=0, lt=2**31)
    """Fixes every split and model."""
    models: Annotated[list[ModelSettings], OneOrMore] = Field(["auto"], min_length=1, validate_default=True)
    """The models to validate. The first gives the headline."""
    validation: ValidationSettings = Field(default_factory=ValidationSettings)
    """How models are validated."""
    analyses: dict[str, Analysis] = {}
    """Named questions. With none there is one, `main`."""
    reads: ReadSettings = Field(default_factory=ReadSettings)
    """Trimming and k-mers."""
    archive: ArchiveSettings = Field(default_factory=ArchiveSettings)
    """Downloads."""
    tables: TableSettings = Field(default_factory=TableSettings)
    """Reading numeric tables."""
    genotypes: GenotypeSettings = Field(default_factory=GenotypeSettings)
    """Reading HLA and KIR types."""
    preprocess: PreprocessSettings = Field(default_factory=PreprocessSettings)
    """Preprocessing, fitted in each training fold."""
    audit: AuditSettings = Field(default_factory=AuditSettings)
    """The checks on each score."""
    annotation: AnnotationSettings = Field(default_factory=AnnotationSettings)
    """Names for biomarkers."""
    leaky: list[ValidationSettings] = []
    """Protocols that ignore subjects, scored only as labelled comparisons beside the honest one."""
    figures: list[FigureSettings] = []
    """Figures that compare analyses."""

    @model_validator(mode="before")
    @classmethod
    def fill_analyses(cls, given: Any) -> Any:
        """Each analysis takes the study's models and validation, unless it has its own."""
        analyses = given.get("analyses") or {"main": {}}
        shared = given.get("validation", {})
        if not isinstance(analyses, dict) or not isinstance(shared, dict):
            return given

        def filled(name: str, own: Any) -> Any:
            if not isinstance(own, dict) or not isinstance(own.get("validation", {}), dict):
                return own
            models = own.get("models") or given.get("models", ["auto"])
            return own | {"name": name, "models": models, "validation": shared | own.get("validation", {})}

        return given | {
            "analyses": {str(name): filled(str(name), own or {}) for name, own in analyses.items()}
        }

    @model_validator(mode="after")
    def has_data(self) -> Self:
        if self.simulate is None and self.samples is None:
            raise ValueError("no sample sheet is named. Set `samples`, or pass --samples.")
        if self.simulate is None and bool(self.table) != bool(self.kind):
            raise ValueError(f"`table` and `kind` ({joined(TABLE_KINDS, 'or')}) go together.")
        return self
