"""The first model against each other, on the same subjects."""

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings
from bloodmark.display.section import Section
from bloodmark.wording import with_interval


def check(audit: Audit, part: Section) -> Findings:
    first, *others = audit.names
    if others and audit.cohort.folds and not audit.analysis.brief:
        tables = {name: audit.predictions_of(name) for name in audit.names}
        differences = audit.cohort.scorer.differences(tables, [(first, other) for other in others])
        gaps = [
            f"{row.second} by {with_interval(row.difference, row.ci_low, row.ci_high)}"
            for row in differences.itertuples()
        ]
        message = (
            f"On the same subjects, the AUROC of {first} differs from that of {'; '.join(gaps)}. "
            "An interval that includes 0 shows no difference, and the best of several scores is an optimistic one."
        )
        yield "ok", message
