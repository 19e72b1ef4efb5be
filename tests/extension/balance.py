"""Whether one class dwarfs another."""

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings, caution_if
from bloodmark.display.section import Section

MAX_RATIO = 4


def check(audit: Audit, part: Section) -> Findings:
    sizes = audit.design_rows["label"].value_counts()
    ratio = sizes.max() / sizes.min()
    yield caution_if(ratio > MAX_RATIO), f"The largest class is {ratio:.1f} times the size of the smallest."
