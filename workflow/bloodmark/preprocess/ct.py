"""qPCR's threshold cycles as log2 quantities."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored

LAST_CYCLE = 40  # the Ct of an undetected well


@stored("cycles_to_spare", "")
class CyclesToSpare(Step):
    """40 - Ct, which rises by one as the quantity doubles, and is 0 for an undetected well."""

    logged_ = True

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return np.subtract(LAST_CYCLE, matrix, out=matrix)


@stored("detected_cycles", "")
class DetectedCycles(CyclesToSpare):
    """The same, but minus infinity for an undetected well, which says nothing of the sample's size."""

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return np.where(matrix >= LAST_CYCLE, -np.inf, super().transform(matrix.copy(), data))

    def formulas(self, terms: list[str]) -> list[str]:
        return [f"{LAST_CYCLE} - {term}" for term in terms]
