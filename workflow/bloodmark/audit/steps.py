"""The audit's jobs."""

import sys
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.budget import audit_folds, budget_for
from bloodmark.audit.checks.subjects import count_subjects
from bloodmark.audit.confounding import confounding_findings, judge_factors
from bloodmark.audit.factors import sheet_factors
from bloodmark.audit.permutations import Permuter, Shuffles
from bloodmark.audit.registry import CHECKS
from bloodmark.audit.result import AUDIT_COLUMNS, worst_first
from bloodmark.display.section import Section
from bloodmark.errors import InputError
from bloodmark.io.tsv import write_tsv
from bloodmark.settings.analysis import Analysis, ValidationSettings
from bloodmark.settings.columns import Columns
from bloodmark.study.labels import analysis_rows, sheet_columns
from bloodmark.study.model_spec import ModelSpec
from bloodmark.study.sheet import read_sheet
from bloodmark.validation.cohort import load_cohort
from bloodmark.validation.learner import Learner


def audit_design(
    sheet: Path,
    findings: Path,
    analyses: list[Analysis],
    columns: Columns,
    decimal: str | None,
    technical: list[str],
    label_error: str | None,
) -> None:
    """What the sheet alone shows, before anything is downloaded."""
    if label_error:
        raise InputError(label_error)
    typed, results = read_sheet(sheet, columns, decimal), []
    for analysis in analyses:
        rows = pd.DataFrame(
            [row for row in analysis_rows(typed, analysis) if row["split"] == "train"], dtype=str
        )
        rows["group"] = rows["subject"]
        factors = sheet_factors(sheet_columns(typed, analysis, rows["sample"].to_numpy()), rows, technical)
        tests = judge_factors(factors, rows)
        checks = {
            "technical_factor": confounding_findings(tests, "technical"),
            "covariate": confounding_findings(tests, "covariate"),
            "subjects": count_subjects(rows),
        }
        results += [(analysis.name, name, *finding) for name, found in checks.items() for finding in found]
    table = worst_first(pd.DataFrame(results, columns=AUDIT_COLUMNS))
    for row in table[table["level"] != "ok"].itertuples():
        print(f"Design of {row.analysis}, {row.level}: {row.message}", file=sys.stderr)
    write_tsv(table, findings)


def shuffle_labels(
    matrix: Path,
    design: Path,
    shuffles: Path,
    spec: ModelSpec,
    validation: ValidationSettings,
    permutations: int | None,
    chunk: int,
    chunks: int,
    earlier: Sequence[Path] = (),
) -> None:
    """One job's share of the shuffles up to the first look or, given those as `earlier`, of the ones after it."""
    cohort = load_cohort(matrix, design)
    if not cohort.folds:
        shuffles.touch()
        return
    permuter = Permuter(
        Learner(spec), cohort.data, audit_folds(cohort, validation, spec), cohort.folds_are_batches
    )
    if earlier:
        found = Shuffles.load(earlier)
        numbers = range(found.first_look, found.most)
    else:
        found = permuter.start(permutations or budget_for(spec, *cohort.data.values.shape).permutations)
        numbers = range(found.first_look)
    permuter.draw(found, numbers[chunk::chunks]).save(shuffles)


def run_checks(folder: Path, job: str, **given: Any) -> None:
    audit = Audit(**given)
    for place, (name, check) in enumerate(CHECKS.items()):
        if check.job == job:
            with Section(folder / name, "audit", audit.analysis.name, audit.simulated, place) as part:
                findings = resolve_name(f"bloodmark.audit.checks.{check.function}")(audit, part)
                part.keep(
                    "audit", pd.DataFrame([(name, *found) for found in findings], columns=AUDIT_COLUMNS[1:])
                )
