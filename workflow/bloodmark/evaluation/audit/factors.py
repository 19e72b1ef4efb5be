"""What is known about each sample apart from its features: from the sheet, and measured by QC."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bloodmark.tsv import cell

NOT_FACTORS = {"sample", "subject", "group", "label", "split", "stratum", "merge_key"}
# Reserved names, then those of NCBI's Run Selector and of ENA.
ALWAYS_TECHNICAL = {"batch", "kit", "study", "instrument"} | {
    "bioproject",
    "sra study",
    "study_accession",
    "instrument_model",
}
DEMOGRAPHIC = {"age", "sex", "gender", "male", "female"}
DETECTED = {"layout": "the detected read layout", "sra_lite": "SRA Lite qualities"}
# Each column of qc.tsv: its name, a ratio between classes too slight to matter, and one that no disease would
# cause. Without the last, a disease might move the measurement by any amount, so it cannot make a study invalid.
MEASURED = {
    "reads_in": ("sequencing depth", 1.15, 1.5),
    "total": ("sequencing depth", 1.15, 1.5),
    "mean_quality": ("base quality", 1.02, 1.1),
    "kept_share": ("the share of reads kept", 1.03, None),
    "mean_length": ("insert length", 1.03, None),
    "detected": ("the number of features detected", 1.03, None),
    "missing": ("the number of missing values", 1.03, None),
    "median": ("median signal", 1.03, None),
}


@dataclass(frozen=True)
class Factor:
    name: str
    source: Literal["technical", "measured", "covariate"]
    values: pd.Series  # by row, numbers or text, NaN where unknown
    slight_ratio: float | None = None  # these two: see MEASURED
    decisive_ratio: float | None = None

    @property
    def numeric(self) -> bool:
        return pd.api.types.is_numeric_dtype(self.values)

    @property
    def technical(self) -> bool:
        return self.source != "covariate"

    @property
    def demographic(self) -> bool:
        return re.split(r"[\W_]", self.name.casefold())[0] in DEMOGRAPHIC

    @property
    def shown(self) -> str:
        """In a sentence. Only the sheet's own names are quoted."""
        return self.name if self.source == "measured" else repr(self.name)


def sheet_factors(sheet: pd.DataFrame, declared: Collection[str], predicted: str) -> list[Factor]:
    """Columns that vary. `declared` are the technical ones, and `predicted` is the label's own."""
    declared = {name.casefold() for name in declared}
    factors = []
    for name in sheet:
        if name in NOT_FACTORS or name.casefold() == predicted.casefold() or sheet[name].nunique() < 2:
            continue
        text = sheet[name].str.casefold().map(spellings(sheet[name])).replace("", np.nan)
        numbers = pd.to_numeric(sheet[name].str.replace(",", "."), errors="coerce").replace(
            [np.inf, -np.inf], np.nan
        )
        # An age of ">89" does not make the other ages text.
        numeric = numbers.count() >= 0.9 * text.count() and numbers.nunique() > 2
        if name.casefold() in ALWAYS_TECHNICAL:
            factors.append(Factor(name, "technical", text))
        elif name.casefold() in declared:
            # Lanes and plates are numbered, but their numbers are names.
            codes = (numbers.dropna() % 1 == 0).all() and 2 * numbers.nunique() <= len(sheet)
            factors.append(Factor(name, "technical", numbers if numeric and not codes else text))
        elif numeric or 2 * text.nunique() <= max(4, sheet["group"].nunique()):
            factors.append(Factor(name, "covariate", numbers if numeric else text))
    return factors


def spellings(column: pd.Series) -> dict[str, str]:
    return {value.casefold(): value for value in column.unique()[::-1]}


def measured_factors(qc: pd.DataFrame, samples: pd.Series) -> list[Factor]:
    """`qc` has the columns of qc.tsv, whose ids are guarded against spreadsheets."""
    qc = qc.set_axis(qc["sample"].map(cell)).groupby(level=0).head(1)
    qc = qc.reindex(samples.map(cell)).set_axis(samples.index)
    factors = [
        Factor(name, "measured", pd.to_numeric(qc[column], errors="coerce").astype(float), *ratios)
        for column, (name, *ratios) in MEASURED.items()
        if column in qc
    ]
    factors += [
        Factor(name, "measured", qc[column].replace("", np.nan))
        for column, name in DETECTED.items()
        if column in qc
    ]
    return [factor for factor in factors if factor.values.nunique() > 1]
