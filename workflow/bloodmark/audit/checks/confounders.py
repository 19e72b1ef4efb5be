"""Whether the lab work, a QC measure or a covariate follows the label."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.confounding import confounding_findings, unread_columns
from bloodmark.audit.result import Findings
from bloodmark.display.section import Section


def check_technical_factors(audit: Audit, part: Section) -> Findings:
    rows = [
        (test.factor.name, test.factor.source, *test.association[:2], test.level, test.message)
        for test in audit.sheet_tests + audit.qc_tests
    ]
    if rows:
        table = pd.DataFrame(rows, columns=["factor", "source", "strength", "p", "level", "finding"])
        caption = "How closely each factor follows the label: from 0, not at all, to 1, completely."
        part.table("confounding", table.sort_values("strength", ascending=False, kind="stable"), caption)
    return confounding_findings(audit.sheet_tests, "technical")


def check_qc_factors(audit: Audit, part: Section) -> Findings:
    return confounding_findings(audit.qc_tests, "measured")


def check_covariates(audit: Audit, part: Section) -> Findings:
    yield from confounding_findings(audit.sheet_tests, "covariate")
    yield from unread_columns(audit.cohort.data.sheet_columns)
