"""How many independent subjects stand behind each class."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings, caution_if
from bloodmark.display.section import Section
from bloodmark.validation.cohort import STATED

# With fewer, even a perfect sensitivity has an interval that reaches down to about 0.7.
FEW_SUBJECTS = 10


def describe_cohort(sheet: pd.DataFrame) -> str:
    sizes = ", ".join(
        f"{size} {label!r}" for label, size in sheet.groupby("label")["group"].nunique().items()
    )
    text = f"{sheet['sample'].nunique():,} samples come from {sheet['group'].nunique():,} subjects: {sizes}."
    paired = (sheet.groupby("group")["label"].nunique() > 1).sum()
    return f"{text} {paired} of them have samples in more than one class." if paired else text


def count_subjects(sheet: pd.DataFrame) -> Findings:
    few = sheet.groupby("label")["group"].nunique().min() < FEW_SUBJECTS
    doubt = f" With fewer than {FEW_SUBJECTS} in a class, any score is very uncertain." if few else ""
    yield caution_if(few), describe_cohort(sheet) + doubt


def check(audit: Audit, part: Section) -> Findings:
    source = audit.cohort.subjects_from
    for level, message in count_subjects(audit.design_rows):
        if source is None:
            message += " The sheet names no subjects, so each sample was taken to be from a different person."
        yield level, message
    if source not in (None, STATED):
        message = (
            f"The sheet has no `subject` column, but {source} groups samples that share their class or resemble "
            "each other. Each group counts as one subject, and was kept in one fold. Name the right column in "
            "columns.subject, or the column of sample ids if every sample is from a different person."
        )
        yield "caution", message
