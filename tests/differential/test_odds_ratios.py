import numpy as np
import pytest
from cohorts import with_columns
from genotype_cohorts import genotypes
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2

from bloodmark.differential.analysis import differential_abundance
from bloodmark.differential.logistic import odds_ratio_tests
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.validation.outcome import Outcome

LABELS = ["case"] * 20 + ["control"] * 30


def by_allele(data):
    found = differential_abundance(data, Outcome(["case", "control"], "case"), PreprocessSettings())
    return found.table.set_index("feature")


def test_without_covariates_the_odds_ratio_is_the_tables_with_a_half_added_to_each_cell():
    hla = ["01 01"] * 4 + ["01 02"] * 8 + ["02 02"] * 8 + ["01 03"] * 3 + ["02 02"] * 25 + ["01 -", "- -"]
    table = by_allele(genotypes({"A": hla, "KIR2DS1": ["1"] * 9 + ["0"] * 41}, LABELS))
    assert table.index.tolist() == ["A*01", "A*02", "KIR2DS1"]
    assert table.loc["A*01", ["odds_ratio", "n_a", "n_b"]].tolist() == pytest.approx(
        [12.5 / 8.5 / (3.5 / 25.5), 20, 28], 1e-5
    )
    assert table["odds_ratio"]["KIR2DS1"] == pytest.approx(9.5 / 11.5 / (0.5 / 30.5), 1e-5)
    assert table["log2_fold_change"].tolist() == pytest.approx(np.log2(table["odds_ratio"]).tolist())


def test_with_covariates_it_finds_the_maximum_of_the_penalised_likelihood():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(60), np.arange(60) % 2, rng.normal(size=60), np.arange(60) < 4])
    carriers = (rng.random((60, 3)) < expit(design[:, 1:2] + design[:, 2:3] - [0, 2, 4])).astype(float)
    tests = odds_ratio_tests(carriers, design, np.array([[0, 1, 0, 0]]))

    def loss(coefficients, carries, free):
        chance = expit(design @ (coefficients * free))
        information = design.T * chance * (1 - chance) @ design
        return -np.log(np.where(carries, chance, 1 - chance)).sum() - np.log(np.linalg.det(information)) / 2

    for place, carries in enumerate(carriers.T):
        full, null = (minimize(loss, np.zeros(4), (carries, free)) for free in ([1, 1, 1, 1], [1, 0, 1, 1]))
        assert tests.estimate[place, 0] * np.log(2) == pytest.approx(full.x[1], abs=1e-4)
        assert tests.p[place, 0] == pytest.approx(chi2.sf(2 * (null.fun - full.fun), 1), 1e-4)


def test_a_person_counts_once_and_not_at_all_if_in_both_classes():
    data = genotypes({"KIR2DS1": ["1", "0"] * 25}, LABELS)
    again = data.take([*range(50), 0, 0, 0, 1]).assign(label=[*LABELS, "case", "case", "case", "control"])
    assert by_allele(again).equals(by_allele(data.take([0, *range(2, 50)])))


def test_a_locus_that_was_typed_only_where_batch_and_class_coincide_is_not_tested():
    batch = ["x"] * 15 + ["both"] * 10 + ["y"] * 25
    calls = ["1", "0"] * 25
    partly = ["" if site == "both" else call for site, call in zip(batch, calls, strict=True)]
    table = by_allele(with_columns(genotypes({"KIR2DS1": calls, "KIR2DS2": partly}, LABELS), batch=batch))
    assert table["p"].isna().tolist() == [False, True]
