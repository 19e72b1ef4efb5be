"""Blood analytes: concentrations, each in a unit of its own, often with gaps."""

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Abundances, Kind
from bloodmark.preprocess.analytes import LogSkewed
from bloodmark.preprocess.microarray import LARGEST_LOG
from bloodmark.preprocess.preprocessor import Step
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.tables.numeric_table import TableRules

# A few concentrations can be negative, such as base excess. More than this share are logarithms or z-scores.
MAX_NEGATIVE = 0.1
# Of the median feature. Tables of concentrations have 0.7 to 3.5, and their logarithms about 0.
MAX_LOGGED_SKEW = 0.5


def seems_transformed(values: np.ndarray) -> bool:
    if (np.fmin.reduce(values) < 0).mean() > MAX_NEGATIVE:
        return True
    return is_small(values) and pd.DataFrame(values, dtype=float).skew().median() < MAX_LOGGED_SKEW


def is_small(values: np.ndarray) -> bool:
    return not (abs(values) > LARGEST_LOG).any()


class Analytes(Kind):
    description = "a table of analytes"
    sections = ("univariate",)
    table = TableRules(drops_totals=False, partial=True)
    shared_unit = False
    fill = "median"
    min_share = 0  # a clinic may measure only a few of them

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [] if settings.log is False else [LogSkewed(always=bool(settings.log))]

    def abundances(self, data: Dataset, settings: PreprocessSettings) -> Abundances:
        """A fold change needs logarithms, whether or not an analyte is skewed."""
        log = not seems_transformed(data.values) if settings.log is None else settings.log
        found = super().abundances(data, settings.model_copy(update={"log": log}))
        if log:
            return found._replace(preparation="taking log2 of the analytes with no negative value")
        if is_small(found.values):
            preparation = "taking the values to be log2 already"
            return found._replace(logged=np.ones_like(found.logged), preparation=preparation)
        return found


KIND = Analytes()
