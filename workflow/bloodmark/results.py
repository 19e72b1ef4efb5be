"""What earlier jobs made, as audit checks and report sections read it. Each part is loaded when first used."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from bloodmark.dataset import Dataset
from bloodmark.display.section import kept_tables
from bloodmark.kinds import kind_named
from bloodmark.kinds._kind import Kind
from bloodmark.model_file.storage import load_saved
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.annotation import AnnotationSettings
from bloodmark.settings.audit import AuditSettings
from bloodmark.settings.figures import FigureSettings
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.models import ModelSettings
from bloodmark.settings.reads import ReadSettings
from bloodmark.small_rnas.matching import Matcher
from bloodmark.small_rnas.reference import assemble
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort, load_cohort
from bloodmark.validation.fold_files import FoldRecords
from bloodmark.validation.learner import FittedModel


class Results(BaseModel, extra="forbid"):
    """A file is given only if the job's rule waits for it."""

    matrix: Path
    qc: Path | None = None
    small_rnas: Path | None = None  # for reads: what `small_rnas.molecules.molecule_counts` takes
    sections: list[Path] = []  # the folders of sections that were written earlier
    simulated: bool = False

    @cached_property
    def quality(self) -> pd.DataFrame:
        """What was measured of each sample, with its id in `sample`."""
        assert self.qc is not None
        return pd.DataFrame(json.loads(self.qc.read_text()))

    def kept(self, name: str) -> pd.DataFrame:
        """The tables that earlier sections kept under this name."""
        return kept_tables(self.sections, name)


class StudyResults(Results):
    fastqc: list[Path] = []  # each sample's folders of pages, before and after trimming
    protocols: list[Path] = []
    has_leaky: bool = False
    has_fragments: bool = False
    figures: list[FigureSettings] = []
    series: list[
        list[dict[str, Any] | None]
    ] = []  # for each figure's series, its analysis, model and classes

    @cached_property
    def data(self) -> Dataset:
        return Dataset.load(self.matrix)


class AnalysisResults(Results):
    analysis: Analysis
    specs: list[ModelSpec]
    design: Path
    whole: Path | None = None  # the matrix of whole samples, where `matrix` may hold fragments
    records: list[Path] = []  # each chunk of folds
    owners: list[str] = []  # the model of each chunk
    scores: Path | None = None
    models: list[Path] = []
    shuffles: list[Path] = []
    sweeps: list[Path] = []
    genes: Path | None = None
    fasta: list[Path] = []
    # The study's settings, each given to the jobs that use it.
    annotation: AnnotationSettings = AnnotationSettings()
    audit: AuditSettings = AuditSettings()
    genotypes: GenotypeSettings = GenotypeSettings()
    reads: ReadSettings = ReadSettings()

    @property
    def kind(self) -> Kind:
        return kind_named(self.specs[0].kind)

    @property
    def names(self) -> list[str]:
        return [spec.model.name for spec in self.specs]

    @property
    def plain_spec(self) -> ModelSpec:
        """The study's preprocessing, without any one model's panel, covariates or selection."""
        return self.specs[0].model_copy(update={"model": ModelSettings(model="logistic"), "small_rnas": None})

    def asking_for(self, section: str) -> list[ModelSpec]:
        """The models whose traits ask for an optional part of the report."""
        return [spec for spec in self.specs if section in spec.model.traits.sections]

    @cached_property
    def cohort(self) -> Cohort:
        return load_cohort(self.matrix, self.design)

    @cached_property
    def whole_cohort(self) -> Cohort:
        return self.cohort if self.whole in (None, self.matrix) else load_cohort(self.whole, self.design)

    @cached_property
    def matcher(self) -> Matcher:
        """Names a table's sequences. Reads are named by the reference that they were counted by."""
        return Matcher(assemble(self.fasta, self.annotation.species, self.annotation.shipped)[0])

    def scored(self, name: str) -> pd.DataFrame:
        assert self.scores is not None
        return pd.read_parquet(self.scores / f"{name}.parquet")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Of every model, from cross-validation."""
        return self.scored("predictions")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.scored("metrics")

    def predictions_of(self, name: str) -> pd.DataFrame:
        return self.predictions[self.predictions["model"] == name]

    def folds_of(self, name: str) -> FoldRecords:
        own = [folder for folder, owner in zip(self.records, self.owners, strict=True) if owner == name]
        return FoldRecords.join(map(FoldRecords.load, own))

    def final_model(self, name: str) -> FittedModel:
        return load_saved(self.models[self.names.index(name)]).model
