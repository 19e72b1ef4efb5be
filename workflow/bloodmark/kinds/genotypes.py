"""HLA alleles and KIR genes."""

from collections.abc import Sequence
from pathlib import Path

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Kind
from bloodmark.models.registry import InputType
from bloodmark.preprocess.allele_doses import AlleleDoses, ScaledDoses
from bloodmark.preprocess.features import Panel
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import PreprocessSettings, TableSettings
from bloodmark.tables.genotypes.reading import read_genotypes

COPIES = "copies"


class Genotypes(Kind):
    description = "genotypes"
    input_types = ("genotypes", "numeric")
    sections = ("genotypes",)
    numeric = False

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

    def unit(self, settings: PreprocessSettings) -> str:
        return COPIES

    def describe_preprocessing(self, settings: PreprocessSettings) -> list[str]:
        return ["coding the copies of each allele"]


KIND = Genotypes()
