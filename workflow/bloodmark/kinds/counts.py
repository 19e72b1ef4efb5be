"""Read counts per miRNA or gene."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Abundances, Kind
from bloodmark.matrices import MILLION, MIN_COUNT_SPREAD, chunks, depths, row_chunks
from bloodmark.models.registry import InputType
from bloodmark.preprocess.counts import CountsAgain, LogCounts, LogCpm, often_seen
from bloodmark.preprocess.features import mostly_measured
from bloodmark.preprocess.library_sizes import tmm_library_sizes, well_counted
from bloodmark.preprocess.preprocessor import Preprocessor, Step
from bloodmark.preprocess.profiles import common_counts, count_profiles
from bloodmark.preprocess.standardise import Standardise
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.tables.numeric_table import TableRules


class Counts(Kind):
    description = "a table of counts"
    input_types: tuple[InputType, ...] = ("counts", "numeric", "quantities")
    sections: tuple[str, ...] = ("replicate_clusters",)
    table: TableRules | None = TableRules(counts=True)

    def max_stride(self, data: Dataset) -> int:
        """Of the abundant features that the search for near copies compares."""
        return 1

    def measures(self, data: Dataset) -> dict[str, Any]:
        detected = np.concatenate([(data.values[rows] > 0).sum(axis=1) for rows in row_chunks(data)])
        return {"total": np.round(depths(data)).astype(np.int64), "detected": detected}

    def usable(self, data: Dataset, settings: PreprocessSettings) -> np.ndarray:
        return often_seen(data, settings.min_samples) & super().usable(data, settings)

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [LogCpm(settings.depth, settings.log is not False)]

    def assay_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [LogCounts()]

    def preprocessor(
        self, input_type: InputType, settings: PreprocessSettings, panel: Sequence[str] = ()
    ) -> Preprocessor:
        logged = settings.log is not False
        if input_type == "numeric":
            floor = MIN_COUNT_SPREAD if logged else 0
            return self.normaliser(settings, panel).then(Standardise(self.fill, settings.standardise, floor))
        counts = Preprocessor(self.features(settings, panel))
        if settings.combat:
            counts = self.normaliser(settings, panel).then(CountsAgain(settings.depth, logged))
        return counts.then(Standardise(self.fill, scale=False))

    def abundances(self, data: Dataset, settings: PreprocessSettings) -> Abundances:
        """log2 counts per million as voom takes them."""
        totals = depths(data) if settings.depth else np.full(len(data), depths(data).mean())
        kept = well_counted(data.values, totals, data.design["label"].value_counts().min())
        kept &= mostly_measured(data, settings.max_missing)
        values = data.values.compress(kept, axis=1)
        sizes = tmm_library_sizes(values) if settings.depth else totals
        for rows in chunks(*values.shape):
            values[rows] = np.log2((np.maximum(values[rows], 0) + 0.5) * (MILLION / (sizes[rows, None] + 1)))
        values[sizes == 0] = np.nan
        preparation = "edgeR's filter of low counts" + (" and TMM normalisation" if settings.depth else "")
        return Abundances(values, data.features[kept], np.ones(kept.sum(), bool), preparation, sizes)

    def unit(self, settings: PreprocessSettings) -> str:
        return "CPM" if settings.depth else "count"

    def describe_filter(self, settings: PreprocessSettings) -> list[str]:
        return [f"keeping features seen in {settings.min_samples} or more samples"]

    def describe_normalising(self, settings: PreprocessSettings) -> list[str]:
        return self.describe_filter(settings) + (["counts per million"] if settings.depth else [])

    def copy_profiles(self, data: Dataset) -> tuple[np.ndarray, np.ndarray | None]:
        counts = common_counts(data, self.max_stride(data))
        return count_profiles(counts), counts

    def rna_abundance(self, data: Dataset, columns: np.ndarray) -> np.ndarray | None:
        return np.nansum(data.values[:, columns], axis=1)


KIND = Counts()
