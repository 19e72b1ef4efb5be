"""Burst red cells, which flood plasma and serum with miR-451a and leave miR-23a-3p as it was."""

import re

import numpy as np
import pandas as pd

from bloodmark.audit.factors import Factor
from bloodmark.dataset import Dataset
from bloodmark.kinds import kind_named

# Each marker's names. MirGeneDB calls miR-23a Mir-23-P1 in release 2.0, and Mir-23-P3 later.
MARKERS = (
    re.compile(r"(?i)([a-z]{3}.)?mir.?451a?(.5p)?$|MIMAT0001631$"),
    re.compile(r"(?i)([a-z]{3}.)?mir.?23(a(.3p)?|-P[13]_3p)$|MIMAT0000078$"),
)


def haemolysis_factor(data: Dataset) -> Factor | None:
    """log2(miR-451a / miR-23a-3p) of each row of a table or of named molecules, if most samples hold both."""
    names, kind = data.features.tolist(), kind_named(data.kind)
    columns = [np.flatnonzero([bool(pattern.match(name)) for name in names]) for pattern in MARKERS]
    levels = [kind.rna_abundance(data, own) if len(own) else None for own in columns]
    if any(level is None for level in levels):
        return None
    counts = np.nan_to_num(np.array(levels, float).T).clip(0)
    if (counts > 0).all(axis=1).mean() < 0.5:
        return None
    red, steady = np.log2(np.maximum(counts, counts[counts > 0].min() / 2)).T
    return Factor("haemolysis", "measured", pd.Series(red - steady))
