"""The job that audits the sheet alone, before anything is downloaded."""

import sys
from pathlib import Path

import pandas as pd

from bloodmark.evaluation.audit.confounding import confounding_findings, judge_factors
from bloodmark.evaluation.audit.factors import sheet_factors
from bloodmark.evaluation.audit.finding import Finding, worst_first
from bloodmark.evaluation.audit.subjects import check_subjects
from bloodmark.study.cohort import analysis_rows, label_column
from bloodmark.study.settings.analysis import Analysis
from bloodmark.study.settings.columns import Columns
from bloodmark.study.sheet import read_sheet
from bloodmark.tsv import write_rows


def audit_sheet(
    sheet: Path, findings: Path, analyses: list[Analysis], columns: Columns, technical: list[str]
) -> None:
    samples = read_sheet(sheet, columns)
    rows = []
    for analysis in analyses:
        cohort = pd.DataFrame(analysis_rows(samples, analysis), dtype=str).query("split == 'train'")
        cohort = cohort.assign(group=cohort["subject"]).reset_index(drop=True)
        verdicts = judge_factors(sheet_factors(cohort, technical, label_column(analysis)), cohort)
        for finding in worst_first([check_subjects(cohort), *confounding_findings(verdicts)]):
            if finding.level != "ok":
                print(f"Design of {analysis.name}, {finding.level}: {finding.message}", file=sys.stderr)
            rows.append((analysis.name, *finding))
    write_rows(["analysis", *Finding._fields], rows, findings)
