"""A cohort's samples with their covariates, for tables and for colouring plots."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.io.column import Column
from bloodmark.validation.cohort import Cohort


def characteristic(column: Column) -> pd.Series:
    """Numbers, or else text with NaN for missing. Batches and two-valued codes are categories."""
    if column.continuous and column.name != "batch":
        return pd.Series(column.numbers)
    return pd.Series(column.text, dtype="str").where(lambda text: text != "")


def described_rows(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The design and the covariates of the training rows, then the test rows."""
    design = pd.concat([part.design for part in cohort.parts], ignore_index=True)
    covariates = {}
    for parts in zip(*(part.sheet_columns for part in cohort.parts), strict=True):
        if parts[0].is_covariate:
            rows = {
                name: np.concatenate([getattr(p, name) for p in parts])
                for name in ("text", "numbers", "marks")
            }
            covariates[parts[0].name] = characteristic(replace(parts[0], **rows))
    return design, pd.DataFrame(covariates, design.index)
