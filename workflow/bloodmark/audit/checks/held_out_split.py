"""Whether the test split can bear out the model, and whether the model held there and in held-out studies."""

from bloodmark.audit.audit import Audit
from bloodmark.audit.confounding import confounding_findings, judge_factors
from bloodmark.audit.factors import measured_factors, sheet_factors
from bloodmark.audit.result import Findings, caution_if
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.external.sections import refusals, split_set, splits_asked_for, study_sets

# The first screen tells of so many doubtful studies, and names the rest.
STUDIES_TOLD = 3


def check_design(audit: Audit, part: Section) -> Findings:
    if (tested := audit.cohort.held_out) is None:
        return
    factors = sheet_factors(tested.sheet_columns, tested.design, audit.audit.technical)
    factors += measured_factors(audit.quality_of(tested), tested.design["sample"])
    tests = judge_factors(factors, tested.design)
    for source in ("technical", "measured", "covariate"):
        for level, message in confounding_findings(tests, source):
            yield level, f"In the test split: {message}"


def check_calls(audit: Audit, part: Section) -> Findings:
    if audit.cohort.folds and (tested := split_set(audit)):
        yield caution_if(tested.doubtful), tested.message


def check_studies(audit: Audit, part: Section) -> Findings:
    if (splits := splits_asked_for(audit)) is None:
        return
    studies = study_sets(audit)
    doubtful = [study for study, tested in studies.items() if tested.doubtful]
    for study, tested in studies.items():
        if study not in doubtful[STUDIES_TOLD:]:
            yield caution_if(tested.doubtful), tested.message
    if doubtful[STUDIES_TOLD:]:
        yield "caution", f"The model is also in doubt in study {listed(doubtful[STUDIES_TOLD:])}."
    if splits.refused:
        yield "caution", " ".join(refusals(splits))
