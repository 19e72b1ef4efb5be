"""How many independent subjects stand behind each class."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings, caution_if
from bloodmark.display.section import Section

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
    return count_subjects(audit.design_rows)
