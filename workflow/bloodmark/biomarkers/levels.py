"""Features' normalised values, for describing a cohort. Fitted on every row, so never for a score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.kinds import kind_named
from bloodmark.matrices import locate
from bloodmark.settings.tables import PreprocessSettings


class Levels(NamedTuple):
    values: pd.DataFrame  # rows x features, NaN where missing
    logged: pd.Series  # by feature: whether it is on a log2 scale
    unit: str

    def label(self, feature: str) -> str:
        return f"log2 {self.unit}" if self.logged[feature] else self.unit


def feature_levels(
    data: Dataset, settings: PreprocessSettings, wanted: Sequence[str] = (), log: bool = True
) -> Levels:
    """All features, or those of the `wanted` that were measured. Without `log`, only arrays are logged."""
    kind = kind_named(data.kind)
    panel = np.array(wanted)[locate(np.array(wanted), data.features) >= 0].tolist() if len(wanted) else []
    normaliser = kind.normaliser(kind.level_settings(settings, log), panel)
    values = pd.DataFrame(normaliser.fit_transform(data), columns=normaliser.names(), copy=False)
    return Levels(values, pd.Series(normaliser.logged(), values.columns), kind.unit(settings))


def subject_medians(values: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """One row for each independent subject in each class, indexed by label and subject."""
    index = pd.MultiIndex.from_arrays(
        [data.column("label"), data.column("group")], names=["label", "subject"]
    )
    rows = values.set_axis(index)
    return rows.sort_index() if index.is_unique else rows.groupby(level=[0, 1]).median()
