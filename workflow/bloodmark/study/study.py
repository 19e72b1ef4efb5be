"""A config with its sheet, checked before any work: all that the rules know."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.errors import InputError, listed
from bloodmark.io.column import Column
from bloodmark.kinds import kind_named
from bloodmark.kinds._kind import Kind
from bloodmark.paths import COUNTED_RNAS, file_name
from bloodmark.reads.options import Trimming
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.figure_checks import check_figures
from bloodmark.settings.models import ModelSettings
from bloodmark.settings.study import StudyConfig
from bloodmark.settings.tables import TableSettings
from bloodmark.simulate import simulator
from bloodmark.study.labels import NOT_COVARIATES, Rows, analysis_rows, check_cohort, positive_class
from bloodmark.study.model_spec import ModelSpec
from bloodmark.study.sheet import Sample, Sheet, check_assays, check_sources, parse_sheet, read_sheet

SIMULATED = Path("simulated")
# A job's start-up is worth sharing among about this many (folds x samples).
WORK_PER_JOB = 1500
FEW_LEVELS = 5  # may be categories whatever they look like, as stages are


@dataclass(frozen=True)
class Study:
    config: StudyConfig
    kind: Kind
    sheet: Sheet
    samples: dict[str, Sample]  # by file name, which is the rules' wildcard
    analyses: dict[str, Analysis]  # by file name; none if there is a `label_error`
    rows: dict[str, Rows]  # by the analysis's own name
    label_error: str | None  # why the labels allow no analysis; features can still be made

    @property
    def simulated(self) -> bool:
        return self.config.simulate is not None

    @property
    def has_reads(self) -> bool:
        return self.kind.table is None

    @property
    def tables(self) -> list[Path]:
        return [SIMULATED / "table.tsv.gz"] if self.simulated and not self.has_reads else self.config.table

    @property
    def table_settings(self) -> TableSettings:
        """A table may repeat a column that labels come from, which is never a feature."""
        config = self.config
        sources = {analysis.label_column for analysis in config.analyses.values()}
        sources |= {name for _, name in config.columns if name}
        return config.tables.model_copy(
            update={"ignore": [*config.tables.ignore, *sorted(sources - {"label"})]}
        )

    @property
    def simulated_references(self) -> dict[str, Path]:
        """The annotation files that a simulated cohort comes with, by their config key."""
        names = getattr(simulator(self.config.simulate), "REFERENCES", {}) if self.config.simulate else {}
        return {key: SIMULATED / name for key, name in names.items()}

    def reference(self, key: str) -> Path | None:
        return getattr(self.config.annotation, key) or self.simulated_references.get(key)

    @property
    def needs_read_order(self) -> bool:
        return any(analysis.fragments.needs_order for analysis in self.config.analyses.values())

    def has_test_split(self, analysis: Analysis) -> bool:
        return any(row["split"] == "test" for row in self.rows[analysis.name])

    def holds_out_studies(self, analysis: Analysis) -> bool:
        if "study" not in self.sheet.headers or not analysis.validation.hold_out_studies:
            return False
        trained = {row["sample"] for row in self.rows[analysis.name] if row["split"] == "train"}
        return (
            len({sample.fields["study"] for sample in self.sheet.samples if sample.id in trained} - {""}) > 1
        )

    @property
    def optional_tables(self) -> list[str]:
        """The tables of scores that only some studies have."""
        analyses = self.analyses.values()
        wanted = {
            ("test_metrics", "test_predictions"): any(map(self.has_test_split, analyses)),
            ("study_metrics", "study_predictions"): any(map(self.holds_out_studies, analyses)),
            ("protocol_metrics",): bool(self.config.leaky),
        }
        return [name for names, present in wanted.items() if present for name in names]

    def reading_settings(self, analysis: Analysis) -> dict[str, Any]:
        """What a saved model needs to read new samples as it read these."""
        config = self.config.model_copy(update={"tables": self.table_settings})
        labelling = analysis.model_dump(include={"label", "threshold", "classes", "merge_by", "merge_width"})
        return config.model_dump(include={"reads", "tables", "genotypes", "columns"}) | {
            "analysis": labelling
        }

    def trimming(self, sample: Sample) -> Trimming:
        try:
            return self.config.reads.trimming(sample.fields.get("kit", ""), sample.fields.get("adapter", ""))
        except InputError as error:
            raise InputError(f"{self.sheet.path}, sample {sample.id!r}: {error}") from None

    def spec(self, analysis: Analysis, model: ModelSettings) -> ModelSpec:
        positive = positive_class(self.rows[analysis.name], analysis)
        config = self.config
        return ModelSpec(
            kind=self.kind.name,
            model=model,
            preprocess=config.preprocess,
            seed=config.seed,
            positive=positive,
            small_rnas=Path(COUNTED_RNAS) if self.has_reads and model.traits.locked else None,
        )

    def fold_jobs(self, analysis: Analysis, model: ModelSettings) -> int:
        """How many jobs share a model's folds. Known without the splits, so no checkpoint is needed."""
        rows, validation = self.rows[analysis.name], analysis.validation
        folds = validation.fold_count(*(len({row[name] for row in rows}) for name in ("subject", "batch")))
        by_work = min(model.traits.max_jobs, math.ceil(folds * len(rows) / WORK_PER_JOB))
        return min(folds, validation.jobs or by_work)

    def shuffle_jobs(self, analysis: Analysis) -> int:
        """How many jobs share the permutation test. Each prepares the folds for itself."""
        by_work = 2 * math.ceil(
            len(self.rows[analysis.name]) / 1000 * (self.config.audit.permutations or 99) / 99
        )
        return min(analysis.models[0].traits.max_jobs, by_work)


def load_sheet(config: StudyConfig) -> tuple[Sheet, str]:
    """The sheet and the kind of data."""
    if config.simulate:
        cohort = simulator(config.simulate)
        rows = cohort.sheet(config.seed)
        grid = list(enumerate([list(rows[0]), *(list(row.values()) for row in rows)], start=1))
        return parse_sheet(grid, SIMULATED / "samples.tsv", config.columns), cohort.KIND
    assert config.samples is not None
    sheet = read_sheet(config.samples, config.columns, config.tables.decimal)
    if config.kind is None:
        check_sources(sheet)
        check_assays(sheet)
    return sheet, config.kind or "reads"


def check_kind(config: StudyConfig, kind: Kind) -> None:
    """The settings ask nothing of the data that this kind cannot give."""
    numeric_table = kind.table is not None and kind.numeric
    if not numeric_table and (config.annotation.probe_map or config.annotation.gene_sets):
        raise InputError(
            f"annotation.probe_map and gene_sets are for tables of probes or genes, not {kind.name}. Remove them."
        )
    for analysis in config.analyses.values():
        where = f"Analysis {analysis.name!r}"
        if analysis.merge_by and not numeric_table:
            raise InputError(f"{where}: `merge_by` averages numeric tables, not {kind.name}.")
        if analysis.fragments.needs_order and kind.table is not None:
            raise InputError(f"{where}: `fragments` cuts reads, but this study holds {kind.name}.")
        for model in analysis.models:
            _ = ModelSpec(kind=kind.name, model=model).input_type


def check_columns(sheet: Sheet, analysis: Analysis, rows: Rows, clinical: list[str]) -> None:
    """The columns that the analysis names exist, and can serve as they are meant to."""
    for name in analysis.subgroups:
        sheet.name_of(name)
    chosen = np.flatnonzero(np.isin(sheet.ids, [row["sample"] for row in rows]))
    uses = [(f", model {model.name!r}", "covariates", model.covariates) for model in analysis.models]
    for where, key, names in [*uses, ("", "adjust", analysis.adjust), ("", "audit.clinical", clinical)]:
        for name in names:
            column = sheet.column(name).take(chosen)
            if column.name in (*NOT_COVARIATES, sheet.name_of(analysis.label_column)):
                raise InputError(
                    f"Analysis {analysis.name!r}{where}: the column {name!r} identifies the samples "
                    f"or gives their labels, so it cannot be a covariate. Remove it from `{key}`."
                )
            check_covariate(column, sheet.ids[chosen])


def check_covariate(column: Column, samples: np.ndarray) -> None:
    """A measurement with some words among its numbers, or with units, must not pass for categories."""
    numbers = set(column.text[~np.isnan(column.numbers)].tolist())
    levels = set(column.text.tolist()) - {""}
    if column.numeric or len(numbers) > max(FEW_LEVELS, len(levels) / 2):
        column.checked_numbers(samples)
    elif len(levels) > max(FEW_LEVELS, len(samples) / 2):
        raise InputError(
            f"The sheet's column {column.header!r} is text, with {len(levels)} values in {len(samples)} samples, such "
            f"as {listed(sorted(levels), 3)}. As a covariate it needs plain numbers, or a few categories."
        )


def load_study(config: StudyConfig) -> Study:
    sheet, kind = load_sheet(config)
    check_kind(config, kind_named(kind))
    check_figures(config)
    for column in config.audit.technical:
        sheet.name_of(column)
    samples = {file_name(sample.id): sample for sample in sheet.samples}
    study = Study(config, kind_named(kind), sheet, samples, {}, {}, None)
    for sample in sheet.samples if study.has_reads else ():
        study.trimming(sample)
    try:
        rows = {name: analysis_rows(sheet, analysis) for name, analysis in config.analyses.items()}
        for name, analysis in config.analyses.items():
            check_cohort(rows[name], analysis)
            check_columns(sheet, analysis, rows[name], config.audit.clinical)
            if config.preprocess.combat and not any(row["batch"] for row in rows[name]):
                raise InputError(
                    "preprocess.combat is on, but the sheet gives no batches. Add a `batch` column, or set columns.batch."
                )
    except InputError as error:
        return replace(study, label_error=str(error))
    analyses = {file_name(name): analysis for name, analysis in config.analyses.items()}
    return replace(study, analyses=analyses, rows=rows)
