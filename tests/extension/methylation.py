"""Methylation: the share of methylated copies at each site."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Kind
from bloodmark.preprocess.preprocessor import Step
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.storable import stored


@stored("m_values", "margin")
class MValues(Step):
    """log2 odds, which vary about as much near 0 and 1 as between."""

    logged_ = True

    def __init__(self, margin: float = 0.001):
        self.margin = margin

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        shares = matrix.clip(self.margin, 1 - self.margin)
        return np.log2(shares / (1 - shares))


class Methylation(Kind):
    description = "a table of methylation shares"

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [] if settings.log is False else [MValues()]


KIND = Methylation()
