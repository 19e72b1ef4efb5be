"""Blood analytes: concentrations, each in a unit of its own, often with gaps."""

from bloodmark.kinds._kind import Kind
from bloodmark.preprocess.analytes import LogSkewed
from bloodmark.preprocess.preprocessor import Step
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.tables.numeric_table import TableRules


class Analytes(Kind):
    description = "a table of analytes"
    sections = ("univariate",)
    table = TableRules(drops_totals=False, partial=True)
    shared_unit = False
    fill = "median"
    min_share = 0  # a clinic may measure only a few of them

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [] if settings.log is False else [LogSkewed(always=bool(settings.log))]


KIND = Analytes()
