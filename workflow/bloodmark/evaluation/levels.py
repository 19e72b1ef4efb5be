"""Features' normalised values, for describing a cohort. Fitted on every row, so never for a score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.models.recipe import Recipe
from bloodmark.tables.columns import locate
from bloodmark.tables.preprocessing import NumericPreparation, preparation

COPIES = "copies"  # the unit of genotypes


class Levels(NamedTuple):
    values: pd.DataFrame  # rows x features, NaN where missing
    logged: pd.Series  # by feature: whether it is on a log2 scale
    unit: str

    def label(self, feature: str) -> str:
        return f"log2 {self.unit}" if self.logged[feature] else self.unit


def feature_levels(data: Dataset, recipe: Recipe, wanted: Sequence[str] = (), log: bool = True) -> Levels:
    """All features, or those of the `wanted` that were measured. Without `log`, only arrays are logged."""
    if data.kind == "genotypes":
        doses = preparation(data.kind, "genotypes", recipe.preprocess, recipe.genotypes)
        values = pd.DataFrame(doses.fit_transform(data), columns=doses.get_feature_names_out())
        return Levels(values, pd.Series(False, values.columns), COPIES)
    settings = recipe.preprocess
    if data.kind != "microarray":
        settings = settings.model_copy(update={"log": None if log else False})
    panel = np.array(wanted)[locate(np.array(wanted), data.features) >= 0].tolist() if len(wanted) else []
    fitted = NumericPreparation(data.kind, "numeric", settings, panel)
    values = pd.DataFrame(fitted.fit_normalise(data), columns=fitted.get_feature_names_out(), copy=False)
    unit = {"microarray": "intensity", "analytes": "value"}.get(
        data.kind, "CPM" if settings.depth else "count"
    )
    return Levels(values, pd.Series(fitted.logged, values.columns), unit)


def subject_medians(values: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """One row for each independent subject in each class, indexed by label and subject."""
    index = pd.MultiIndex.from_arrays(
        [data.column("label"), data.column("group")], names=["label", "subject"]
    )
    rows = values.set_axis(index)
    return rows.sort_index() if index.is_unique else rows.groupby(level=[0, 1]).median()
