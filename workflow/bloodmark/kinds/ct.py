"""qPCR Ct values: lower is more, and an undetected well is the least."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Kind
from bloodmark.preprocess.ct import LAST_CYCLE, CyclesToSpare, DetectedCycles
from bloodmark.preprocess.preprocessor import Step
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.tables.numeric_table import TableRules


class Ct(Kind):
    description = "qPCR Ct values"
    input_types = ("numeric", "quantities")
    sections = ("univariate",)
    table = TableRules(cycles=True, drops_totals=False, partial=True)
    fill = "median"

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [CyclesToSpare()]

    def assay_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [DetectedCycles()]

    def unit(self, settings: PreprocessSettings) -> str:
        return "relative quantity"

    def describe_normalising(self, settings: PreprocessSettings) -> list[str]:
        return [f"taking {LAST_CYCLE} - Ct as the log2 quantity"]

    def describe_preprocessing(self, settings: PreprocessSettings) -> list[str]:
        return super().describe_preprocessing(settings.model_copy(update={"log": False}))

    def rna_abundance(self, data: Dataset, columns: np.ndarray) -> np.ndarray | None:
        return 2.0 ** (LAST_CYCLE - data.values[:, columns].mean(axis=1))


KIND = Ct()
