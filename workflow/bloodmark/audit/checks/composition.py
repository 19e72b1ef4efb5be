"""Whether the libraries' shares of miRNA, tRNA and other biotypes follow the label."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.confounding import confounding_findings, judge_factors
from bloodmark.audit.factors import Factor
from bloodmark.audit.result import Findings
from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.small_rnas.composition import percentages, poor_match
from bloodmark.small_rnas.reference import SPIKE_IN

# In per cent. Each test can raise a false alarm, so traces are left out, but for spike-ins, which measure the yield.
MIN_SHARE = 1
SLIGHT_RATIO = 1.1


def check(audit: Audit, part: Section) -> Findings:
    if audit.small_rnas is None or poor_match(counted := Dataset.load(audit.small_rnas)):
        return
    rows = audit.design_rows
    shares = pd.DataFrame(percentages(counted), counted.samples)
    shares = shares.loc[rows["sample"]].set_axis(rows.index)
    factors = [
        Factor(f"the percentage of {biotype.replace('_', ' ')} inserts", "measured", own, SLIGHT_RATIO)
        for biotype, own in shares.items()
        if own.nunique() > 1 and (own.mean() >= MIN_SHARE or (biotype == SPIKE_IN and own.median() > 0))
    ]
    yield from confounding_findings(judge_factors(factors, rows), "measured")
