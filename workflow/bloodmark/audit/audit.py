"""What a check is given: an analysis's results, and the evidence that several checks share."""

from functools import cached_property

import pandas as pd

from bloodmark.audit.confounding import FactorTest, judge_factors
from bloodmark.audit.factors import Factor, measured_factors, sheet_factors
from bloodmark.audit.haemolysis import haemolysis_factor
from bloodmark.dataset import Dataset
from bloodmark.results import AnalysisResults
from bloodmark.small_rnas.molecules import molecule_counts
from bloodmark.validation.learner import Learner


class Audit(AnalysisResults):
    @property
    def design_rows(self) -> pd.DataFrame:
        return self.cohort.data.design

    @property
    def learners(self) -> list[Learner]:
        return [Learner(spec) for spec in self.specs]

    @cached_property
    def sheet_tests(self) -> list[FactorTest]:
        """How closely each of the sheet's columns follows the label."""
        rows = self.design_rows
        return judge_factors(sheet_factors(self.cohort.data.sheet_columns, rows, self.audit.technical), rows)

    def quality_of(self, data: Dataset) -> pd.DataFrame:
        # Averaged rows are no longer those that qc.tsv describes.
        return self.kind.sample_quality(data) if self.analysis.merge_by else self.quality

    @cached_property
    def qc_tests(self) -> list[FactorTest]:
        rows = self.design_rows
        return judge_factors(measured_factors(self.quality_of(self.cohort.data), rows["sample"]), rows)

    @cached_property
    def haemolysis(self) -> Factor | None:
        data = self.cohort.data
        return haemolysis_factor(molecule_counts(data, self.small_rnas) if self.small_rnas else data)
