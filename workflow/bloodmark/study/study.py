"""A config with its sheet, checked before any work: all that the rules know."""

import math
import pkgutil
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from bloodmark import simulate
from bloodmark.errors import InputError, suggest
from bloodmark.models.registry import MODELS
from bloodmark.paths import file_name
from bloodmark.study.cohort import Rows, analysis_rows, check_cohort, positive_class
from bloodmark.study.figures import check_figures
from bloodmark.study.settings.analysis import Analysis
from bloodmark.study.settings.models import ModelSettings
from bloodmark.study.settings.study import StudyConfig
from bloodmark.study.settings.tables import NO_BATCHES
from bloodmark.study.sheet import Sample, Sheet, check_sources, parse_sheet, read_sheet

SIMULATED = Path("simulated")
# A job's start-up is worth sharing among about this many (folds x samples).
WORK_PER_JOB = 1500
MOST_JOBS = 8


@dataclass(frozen=True)
class Study:
    config: StudyConfig
    kind: str
    sheet: Sheet
    samples: dict[str, Sample]  # by file name, which is the rules' wildcard
    analyses: dict[str, Analysis]  # by file name; none if `unanswerable`
    cohorts: dict[str, Rows]  # by the analysis's own name
    unanswerable: str | None  # why the labels allow no analysis; features can still be made

    @property
    def simulated(self) -> bool:
        return self.config.simulate is not None

    @property
    def sheet_path(self) -> Path:
        return self.sheet.path

    @property
    def tables(self) -> list[Path]:
        return [SIMULATED / "table.tsv.gz"] if self.simulated and self.kind != "reads" else self.config.table

    @property
    def annotation_fasta(self) -> Path | None:
        own = SIMULATED / "annotation.fasta" if self.simulated and self.kind == "reads" else None
        return self.config.annotation.fasta or own

    @property
    def needs_read_order(self) -> bool:
        return any(analysis.fragments.needs_order for analysis in self.config.analyses.values())

    def recipe(self, analysis: Analysis, model: ModelSettings) -> dict[str, Any]:
        """The fields of a models.recipe.Recipe, which only jobs import."""
        return {
            "kind": self.kind,
            "model": model,
            "preprocess": self.config.preprocess,
            "genotypes": self.config.genotypes,
            "seed": self.config.seed,
            "positive": positive_class(self.cohorts[analysis.name], analysis),
        }

    def chunks(self, analysis: Analysis, model: ModelSettings) -> int:
        """How many jobs share each model's folds. Known without the splits, so no checkpoint is needed."""
        rows, validation = self.cohorts[analysis.name], analysis.validation
        subjects = len({row["subject"] for row in rows})
        folds = {
            "loo": subjects,
            "loso": subjects,
            "lobo": len({row["batch"] for row in rows}),
            "holdout": validation.repeats,
            "balanced": validation.repeats,
        }.get(validation.scheme, validation.folds * validation.repeats)
        # TensorFlow takes several times as long to start.
        most = 2 if model.model == "lstm" else MOST_JOBS
        return min(folds, validation.jobs or min(most, math.ceil(folds * len(rows) / WORK_PER_JOB)))


def simulator(name: str) -> ModuleType:
    known = [module.name for module in pkgutil.iter_modules(simulate.__path__)]
    module = import_module(f"bloodmark.simulate.{name}") if name in known else None
    if module is None or not hasattr(module, "KIND"):
        raise InputError(
            f"Config key simulate: there is no simulated cohort {name!r}. {suggest(name, known)}"
        )
    return module


def load_sheet(config: StudyConfig) -> tuple[Sheet, str]:
    """The sheet and the kind of data."""
    if config.simulate:
        cohort = simulator(config.simulate)
        rows = cohort.sheet(config.seed)
        grid = list(enumerate([list(rows[0]), *(list(row.values()) for row in rows)], start=1))
        return parse_sheet(grid, SIMULATED / "samples.tsv", config.columns), cohort.KIND
    assert config.samples is not None
    sheet = read_sheet(config.samples, config.columns)
    if config.kind is None:
        check_sources(sheet)
    return sheet, config.kind or "reads"


def check_models(analysis: Analysis, sheet: Sheet, kind: str) -> None:
    if analysis.merge_by and kind in ("reads", "genotypes"):
        raise InputError(f"Analysis {analysis.name!r}: `merge_by` averages numeric tables, not {kind}.")
    if analysis.fragments.needs_order and kind != "reads":
        raise InputError(f"Analysis {analysis.name!r}: `fragments` cuts reads, but this study holds {kind}.")
    for model in analysis.models:
        if MODELS[model.model].input_for(kind) is None:
            needs = MODELS[model.model].takes[0]
            raise InputError(f"The model {model.model!r} needs {needs}, but this study holds {kind}.")
        for column in model.covariates:
            sheet.column(column)


def load_study(config: StudyConfig) -> Study:
    sheet, kind = load_sheet(config)
    samples = {file_name(sample.id): sample for sample in sheet.samples}
    for analysis in config.analyses.values():
        check_models(analysis, sheet, kind)
    check_figures(config)
    for column in config.audit.technical:
        sheet.column(column)
    try:
        cohorts = {name: analysis_rows(sheet, analysis) for name, analysis in config.analyses.items()}
        for name, rows in cohorts.items():
            check_cohort(rows, config.analyses[name])
            if config.preprocess.combat and not any(row["batch"] for row in rows):
                raise InputError(NO_BATCHES)
    except InputError as error:
        return Study(config, kind, sheet, samples, {}, {}, str(error))
    analyses = {file_name(name): analysis for name, analysis in config.analyses.items()}
    return Study(config, kind, sheet, samples, analyses, cohorts, None)
