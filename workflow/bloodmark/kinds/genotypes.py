"""HLA alleles and KIR genes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Abundances, Kind
from bloodmark.models.registry import InputType
from bloodmark.preprocess.allele_doses import AlleleDoses, ScaledDoses, TypedDoses
from bloodmark.preprocess.features import Panel
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import PreprocessSettings, TableSettings
from bloodmark.tables.genotypes.reading import read_genotypes

COPIES = "copies"
# With fewer carriers, or fewer who lack it, an allele adds to the multiple testing and can show next to nothing.
MIN_CARRIERS = 5


class Genotypes(Kind):
    description = "genotypes"
    input_types = ("genotypes", "numeric", "values")
    sections = ("genotypes",)
    numeric = False
    fixed_in_a_subject = True

    def read(
        self,
        paths: Sequence[Path],
        samples: Sequence[str],
        tables: TableSettings,
        genotypes: GenotypeSettings,
    ) -> Dataset:
        return read_genotypes(paths, samples, genotypes, tables)

    def normaliser(self, settings: PreprocessSettings, panel: Sequence[str] = ()) -> Preprocessor:
        return Preprocessor(AlleleDoses())

    def preprocessor(
        self, input_type: InputType, settings: PreprocessSettings, panel: Sequence[str] = ()
    ) -> Preprocessor:
        doses = AlleleDoses() if input_type == "genotypes" else ScaledDoses()
        return Preprocessor(doses, [Panel(panel, doses)] if panel else [])

    def abundances(self, data: Dataset, settings: PreprocessSettings) -> Abundances:
        """Who carries each allele. A half-typed locus is unknown, or it could count only towards the carriers."""
        coding = AlleleDoses()
        doses = coding.fit_transform(data)
        carriers = np.full(doses.shape, np.nan)
        for index in coding.columns_.values():
            cells = np.ix_(doses[:, index[""]] == 0, [column for allele, column in index.items() if allele])
            carriers[cells] = doses[cells] > 0
        kept = np.minimum((carriers == 1).sum(axis=0), (carriers == 0).sum(axis=0)) >= MIN_CARRIERS
        preparation = f"keeping the alleles that at least {MIN_CARRIERS} people carry and as many lack"
        return Abundances(carriers[:, kept], coding.names()[kept], kept[kept], preparation, binary=True)

    def assay(self, settings: PreprocessSettings, panel: Sequence[str] = ()) -> Preprocessor:
        return Preprocessor(TypedDoses(panel))

    def unit(self, settings: PreprocessSettings) -> str:
        return COPIES

    def describe_preprocessing(self, settings: PreprocessSettings) -> list[str]:
        return ["coding the copies of each allele"]


KIND = Genotypes()
