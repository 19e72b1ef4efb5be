"""Whether haemolysis differs between the classes, or stands out in a sample."""

import pandas as pd

from bloodmark.audit.association import associate
from bloodmark.audit.audit import Audit
from bloodmark.audit.confounding import MIN_STRENGTH, SIGNIFICANT
from bloodmark.audit.factors import Factor
from bloodmark.audit.result import Findings, Level, caution_if
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.wording import joined

# Tukey's far-out fence, and at least this many doublings above the median.
FENCE, MIN_DOUBLINGS = 3, 3
# A smaller difference between classes still matters if they overlap little: this strength is an AUROC of about 0.7.
CLASS_DOUBLINGS, MARKED_STRENGTH = 1, 0.35


def check(audit: Audit, part: Section) -> Findings:
    if factor := audit.haemolysis:
        yield judge_haemolysis(factor, audit.design_rows)
        table = audit.design_rows[["sample", "label"]].assign(log2_ratio=factor.values)
        table = table.drop_duplicates("sample").sort_values("log2_ratio", ascending=False, kind="stable")
        part.table("haemolysis", table, "Haemolysis: log2(miR-451a / miR-23a-3p), highest first.", 5)


def judge_haemolysis(factor: Factor, sheet: pd.DataFrame) -> tuple[Level, str]:
    found = associate(factor, sheet)
    medians = factor.values.groupby(sheet["label"]).median()
    clear = found.p <= SIGNIFICANT["measured"] and found.strength >= MIN_STRENGTH
    differs = clear and (
        medians.max() - medians.min() >= CLASS_DOUBLINGS or found.strength >= MARKED_STRENGTH
    )
    verb = "differs" if differs else "differs only slightly" if clear else "does not clearly differ"
    message = (
        f"The haemolysis marker log2(miR-451a / miR-23a-3p) {verb} between the classes (p = {found.p:.2g}): "
        f"its median is {joined(f'{median:.1f} in {label!r}' for label, median in medians.items())}."
    )
    if differs:
        message += " In plasma or serum, a model may be reading how the blood was handled."
    low, median, high = factor.values.quantile([0.25, 0.5, 0.75])
    outlying = sheet["sample"][factor.values > max(high + FENCE * (high - low), median + MIN_DOUBLINGS)]
    if len(outlying):
        message += f" It is far above the rest in {listed(outlying.unique(), 5)}."
    return caution_if(differs or len(outlying) > 0), message
