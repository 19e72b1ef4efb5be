"""What is known about each sample apart from its features: from the sheet, and measured by QC."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bloodmark.io.column import Column, find_column

# Reserved names, then those of NCBI's Run Selector and of ENA.
ALWAYS_TECHNICAL = {"batch", "kit", "study", "instrument"} | {
    "bioproject",
    "sra study",
    "study_accession",
    "instrument_model",
}
DEMOGRAPHIC = {"age", "sex", "gender", "male", "female"}
DETECTED = {
    "layout": "the detected read layout",
    "sra_lite": "SRA Lite qualities",
    "source_file": "the source file",
}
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


def sheet_factors(columns: Sequence[Column], design: pd.DataFrame, declared: Collection[str]) -> list[Factor]:
    """The covariates that vary. `declared` are the technical ones."""
    technical = [column.name for name in declared if (column := find_column(columns, name))]
    factors = []
    for column in columns:
        if not column.is_covariate or len(set(column.text.tolist())) < 2:
            continue
        name, numbers = column.name, pd.Series(column.numbers)
        text = pd.Series(column.text, dtype="str").replace("", np.nan)
        if name.casefold() in ALWAYS_TECHNICAL:
            factors.append(Factor(name, "technical", text))
        elif name in technical:
            # Lanes and plates are numbered, but their numbers are names.
            codes = (numbers.dropna() % 1 == 0).all() and 2 * numbers.nunique() <= len(design)
            factors.append(Factor(name, "technical", numbers if column.continuous and not codes else text))
        elif column.continuous or 2 * text.nunique() <= max(4, design["group"].nunique()):
            factors.append(Factor(name, "covariate", numbers if column.continuous else text))
    return factors


def measured_factors(qc: pd.DataFrame, samples: pd.Series) -> list[Factor]:
    """`qc` has the columns of qc.tsv."""
    qc = qc.drop_duplicates("sample").set_index("sample").reindex(samples).set_axis(samples.index)
    factors = [
        Factor(name, "measured", pd.to_numeric(qc[column], errors="coerce").astype(float), *ratios)
        for column, (name, *ratios) in MEASURED.items()
        if column in qc
    ]
    factors += [
        Factor(name, "measured", qc[column].map(str, na_action="ignore"))
        for column, name in DETECTED.items()
        if column in qc
    ]
    return [factor for factor in factors if factor.values.nunique() > 1]
