"""Sequencing reads, as counts of k-mers, distinct sequences or named molecules."""

from collections.abc import Sequence

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.kinds.counts import Counts
from bloodmark.models.registry import InputType
from bloodmark.preprocess.counts import most_abundant, often_seen
from bloodmark.preprocess.preprocessor import Preprocessor, Source
from bloodmark.settings.tables import PreprocessSettings


class Reads(Counts):
    description = "sequencing reads"
    input_types = ("reads", "counts", "numeric", "quantities")
    table = None
    fill = None

    def max_stride(self, data: Dataset) -> int:
        """One read gives many k-mers, which all say the same, but only one molecule."""
        return 1 if data.notes.get("counting", {}).get("features") == "molecules" else 8

    def usable(self, data: Dataset, settings: PreprocessSettings) -> np.ndarray:
        return most_abundant(data, often_seen(data, settings.min_samples), settings.max_features)

    def preprocessor(
        self, input_type: InputType, settings: PreprocessSettings, panel: Sequence[str] = ()
    ) -> Preprocessor:
        if input_type == "reads":
            return Preprocessor(Source())
        return super().preprocessor(input_type, settings, panel)

    def describe_filter(self, settings: PreprocessSettings) -> list[str]:
        return [
            *super().describe_filter(settings),
            f"keeping at most the {settings.max_features:,} most abundant",
        ]


KIND = Reads()
