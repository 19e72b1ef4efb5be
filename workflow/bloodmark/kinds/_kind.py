"""What every kind of data provides. The defaults suit a table of numbers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.matrices import missing_cells, moments, row_chunks
from bloodmark.models.registry import InputType
from bloodmark.preprocess.combat import ComBat
from bloodmark.preprocess.features import Features, locate_panel, mostly_measured
from bloodmark.preprocess.preprocessor import Preprocessor, Step
from bloodmark.preprocess.profiles import analyte_profiles
from bloodmark.preprocess.standardise import Standardise
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import PreprocessSettings, TableSettings
from bloodmark.tables.numeric_table import TableRules
from bloodmark.tables.reading import read_tables


class Abundances(NamedTuple):
    """What the differential tests compare. It is made from the whole cohort, so no model may use it."""

    values: np.ndarray  # rows x features, NaN where missing
    features: np.ndarray
    logged: np.ndarray  # by feature: whether its effect is on a log2 scale
    preparation: str  # for the Methods paragraph, to follow "after"
    library_sizes: np.ndarray | None = None  # of each row, where values are log2 counts per million
    binary: bool = False  # whether values are 1 for present and 0 for absent

    @property
    def means(self) -> np.ndarray:
        return moments(self.values)[1]

    def take(self, rows: np.ndarray) -> Self:
        sizes = None if self.library_sizes is None else self.library_sizes[rows]
        return self._replace(values=self.values[rows], library_sizes=sizes)


class Kind:
    description: str  # for the Methods paragraph
    input_types: tuple[InputType, ...] = ("numeric", "values")  # what it can give a model
    sections: tuple[str, ...] = ()  # the optional parts of the report that it asks for
    table: TableRules | None = TableRules()  # None if it comes as reads
    numeric = True  # whether values are numbers, and each column of the dataset one feature
    shared_unit = True  # whether features are on one scale, so that their variances can be compared
    fill: Literal["mean", "median"] | None = "mean"  # what stands for a missing value
    min_share = 0.5  # of a model's features, which new data must hold
    fixed_in_a_subject = False  # whether a person's values are the same at every visit

    def read(
        self,
        paths: Sequence[Path],
        samples: Sequence[str],
        tables: TableSettings,
        genotypes: GenotypeSettings,
    ) -> Dataset:
        assert self.table is not None
        return read_tables(paths, self.name, samples, tables, self.table)

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def sample_quality(self, data: Dataset) -> pd.DataFrame:
        """The rows of qc.tsv, for a table."""
        missing = np.concatenate([missing_cells(data.values[rows]).sum(axis=1) for rows in row_chunks(data)])
        gaps = {"missing": missing, "missing_share": missing / len(data.features)}
        table = pd.DataFrame({"sample": data.samples} | self.measures(data) | gaps)
        files = data.notes.get("source_file")
        return table.assign(source_file=table["sample"].map(files)) if files else table

    def measures(self, data: Dataset) -> dict[str, Any]:
        """The kind's own columns of qc.tsv."""
        return {}

    def usable(self, data: Dataset, settings: PreprocessSettings) -> np.ndarray:
        """Whether to keep each feature of these training samples."""
        return mostly_measured(data, settings.max_missing)

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        """The steps that make samples comparable."""
        return []

    def features(self, settings: PreprocessSettings, panel: Sequence[str]) -> Features:
        def choose(data: Dataset) -> np.ndarray:
            return (
                locate_panel(panel, data.features) if panel else np.flatnonzero(self.usable(data, settings))
            )

        return Features(choose, open_ended=self.table is None, min_share=self.min_share)

    def normaliser(self, settings: PreprocessSettings, panel: Sequence[str] = ()) -> Preprocessor:
        """To comparable values, with NaN where missing."""
        steps = self.normalising_steps(settings) + ([ComBat()] if settings.combat else [])
        return Preprocessor(self.features(settings, panel), steps)

    def preprocessor(
        self, input_type: InputType, settings: PreprocessSettings, panel: Sequence[str] = ()
    ) -> Preprocessor:
        """To what a model of this input type takes."""
        return self.normaliser(settings, panel).then(Standardise(self.fill, settings.standardise))

    def assay(self, settings: PreprocessSettings, panel: Sequence[str] = ()) -> Preprocessor:
        """To `values` or `quantities`, each of which comes from its own feature alone."""
        return Preprocessor(Kind.features(self, settings, panel), self.assay_steps(settings))

    def assay_steps(self, settings: PreprocessSettings) -> list[Step]:
        return self.normalising_steps(settings)

    def level_settings(self, settings: PreprocessSettings, log: bool) -> PreprocessSettings:
        """How to normalise features for plots and effect sizes."""
        return settings.model_copy(update={"log": None if log else False})

    def abundances(self, data: Dataset, settings: PreprocessSettings) -> Abundances:
        """Batch is left in the values, because the tests adjust for it."""
        normaliser = self.normaliser(settings.model_copy(update={"combat": False}))
        values, steps = normaliser.fit_transform(data), self.describe_normalising(settings)
        return Abundances(values, normaliser.names(), normaliser.logged(), " and ".join(steps))

    def unit(self, settings: PreprocessSettings) -> str:
        return "value"

    def describe_preprocessing(self, settings: PreprocessSettings) -> list[str]:
        """For the Methods paragraph."""
        steps = self.describe_normalising(settings)
        if settings.log is not False:
            steps.append("log2" if settings.log or "counts" in self.input_types else "log2 where needed")
        if settings.combat:
            steps.append("ComBat without labels")
        if self.fill:
            steps.append("imputation of any missing values")
        if settings.standardise:
            steps.append("standardisation")
        return steps

    def describe_normalising(self, settings: PreprocessSettings) -> list[str]:
        return []

    def copy_profiles(self, data: Dataset) -> tuple[np.ndarray, np.ndarray | None]:
        """Rows on a scale where copies of one sample lie close, and the counts behind them if there are any."""
        return analyte_profiles(data), None

    def rna_abundance(self, data: Dataset, columns: np.ndarray) -> np.ndarray | None:
        """The abundance, on a linear scale, of an RNA that these columns measure. None if features are no RNAs."""
        return None
