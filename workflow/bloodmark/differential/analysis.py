"""An analysis's differential abundance: its samples, its covariates, and what each suspect covariate changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.audit.confounding import judge_factors
from bloodmark.audit.factors import Factor, sheet_factors
from bloodmark.dataset import Dataset
from bloodmark.differential.design import class_contrasts
from bloodmark.differential.table import SIGNIFICANT, Comparison, with_effect_columns
from bloodmark.kinds import kind_named
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.validation.outcome import Outcome
from bloodmark.wording import counted, joined

ALWAYS_ADJUSTED = ("batch", "study")
# Each costs a fit of every feature, and a sheet may hold dozens of clinical scores that follow the label.
MAX_SUSPECTS = 4


class WithAndWithout(NamedTuple):
    """Both on the samples that have the covariate, so that it alone makes the difference."""

    covariate: str
    adjusted: bool  # whether the main tests include it
    samples: int
    including: pd.DataFrame
    excluding: pd.DataFrame

    @property
    def lost(self) -> pd.Series:
        return (self.excluding["fdr"] <= SIGNIFICANT) & (self.including["fdr"] > SIGNIFICANT)


@dataclass(frozen=True)
class Differential:
    comparison: Comparison
    covariates: list[Factor]
    table: pd.DataFrame  # of `Comparison.tests`, with the columns of differential.tsv but `name`
    suspects: list[WithAndWithout]
    remarks: list[str]  # on the samples and covariates that were left out


class NothingToTest(Exception):
    """Its message says why."""


def differential_abundance(
    data: Dataset,
    outcome: Outcome,
    settings: PreprocessSettings,
    adjust: Sequence[str] = (),
    technical: Sequence[str] = (),
) -> Differential:
    """`data` has one row for each sample. `technical` names columns as `audit.technical` does."""
    data, remarks = usable_samples(data, adjust)
    factors = sheet_factors(data.sheet_columns, data.design, technical)
    covariates = model_covariates(data, factors, adjust)
    abundances = kind_named(data.kind).abundances(data, settings)
    if not len(abundances.features):
        raise NothingToTest(f"no feature is left after {abundances.preparation}")
    comparison = Comparison(abundances, data.design[["label", "group"]], class_contrasts(outcome))
    tests = comparison.tests(covariates)
    tied = tied_to_label(factors, data.design)
    if others := tied[MAX_SUSPECTS:]:
        remarks.append(f"The label is also associated with {joined(factor.shown for factor in others)}.")
    suspects = [with_and_without(comparison, covariates, factor, tests) for factor in tied[:MAX_SUSPECTS]]
    lost = pd.DataFrame({each.covariate: each.lost for each in suspects if not each.adjusted}, tests.index)
    lost[~(tests["fdr"] <= SIGNIFICANT)] = False
    table = with_effect_columns(tests, abundances).assign(
        adjusted_for=", ".join(factor.name for factor in covariates),
        lost_with=[", ".join(lost.columns[row]) if row.any() else "" for row in lost.to_numpy(bool)],
    )
    return Differential(comparison, covariates, table, suspects, remarks)


def usable_samples(data: Dataset, adjust: Sequence[str]) -> tuple[Dataset, list[str]]:
    kept, remarks = np.ones(len(data), bool), []
    for column in map(data.sheet_column, adjust):
        unknown = np.isnan(column.numbers) if column.continuous else column.text == ""
        if unknown.any() and column.name.casefold() not in ALWAYS_ADJUSTED:
            remarks.append(f"Left out for lack of {column.header!r}: {counted(unknown.sum(), 'sample')}.")
            kept &= ~unknown
    if kind_named(data.kind).fixed_in_a_subject:
        in_several = data.design.groupby("group")["label"].transform("nunique").to_numpy() > 1
        if subjects := data.design["group"][in_several].nunique():
            remarks.append(f"Left out for being in more than one class: {counted(subjects, 'subject')}.")
        kept &= ~in_several
        kept[kept] = ~data.design["group"][kept].duplicated()
    if not kept.any():
        raise NothingToTest(f"no sample is left. {' '.join(remarks).removesuffix('.')}")
    return (data if kept.all() else data.take(np.flatnonzero(kept))), remarks


def model_covariates(data: Dataset, factors: list[Factor], adjust: Sequence[str]) -> list[Factor]:
    """Those that vary, typed as the audit types them. Samples of no stated batch are a batch of their own."""
    typed = {factor.name: factor for factor in factors}
    always = [column for column in data.sheet_columns if column.name.casefold() in ALWAYS_ADJUSTED]
    columns = {column.name: column for column in [*map(data.sheet_column, adjust), *always]}
    covariates = []
    for name, column in columns.items():
        factor = typed.get(name, Factor(name, "covariate", pd.Series(column.text)))
        if column.is_covariate and len(set(column.text.tolist())) > 1:
            covariates.append(factor if factor.numeric else replace(factor, values=factor.values.fillna("")))
    return covariates


def tied_to_label(factors: list[Factor], design: pd.DataFrame) -> list[Factor]:
    """Those that the audit warns of. Age, sex and the lab work come first, since the disease does not cause them."""
    # A score that only the patients have cannot be held equal between the classes.
    comparable = [factor for factor in factors if design["label"][factor.values.notna()].nunique() > 1]
    tests = [test for test in judge_factors(comparable, design) if test.level != "ok"]
    tests.sort(
        key=lambda test: (not (test.factor.demographic or test.factor.technical), -test.association.strength)
    )
    return [test.factor for test in tests]


def with_and_without(
    comparison: Comparison, covariates: list[Factor], suspect: Factor, tests: pd.DataFrame
) -> WithAndWithout:
    """`tests` are those with the `covariates`."""
    others = [factor for factor in covariates if factor.name != suspect.name]
    if len(others) < len(covariates):
        return WithAndWithout(suspect.name, True, len(comparison.rows), tests, comparison.tests(others))
    known = suspect.values.notna().to_numpy()
    if not known.all():
        comparison = comparison.where(known)
        tests = comparison.tests(others)
    return WithAndWithout(suspect.name, False, int(known.sum()), comparison.tests([*others, suspect]), tests)
