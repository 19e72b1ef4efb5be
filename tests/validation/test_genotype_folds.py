import numpy as np
import pandas as pd
import pytest
from cohorts import learner, with_columns
from genotype_cohorts import genotypes, random_cohort

from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.cross_validation import fit_model, run_folds
from bloodmark.validation.splits import make_folds


def assert_shared_folds_equal_refits(data, model, **settings):
    made = learner(model, "genotypes", positive=None, **settings)
    folds = make_folds(data.sheet, ValidationSettings(scheme="loo"), 1)
    folds += make_folds(data.sheet, ValidationSettings(folds=2, repeats=2), 1)
    for fold, (predictions, shared) in zip(folds, run_folds(made, data, folds), strict=True):
        plain = fit_model(made, data.take(fold.train))
        probabilities, calls = plain.classify(plain.preprocessor.transform(data.take(fold.test)))
        np.testing.assert_allclose(predictions.filter(like="p_"), probabilities, rtol=1e-12)
        assert predictions["predicted"].tolist() == calls.tolist()
        pd.testing.assert_series_equal(shared.importances().sort_index(), plain.importances().sort_index())


@pytest.mark.parametrize(
    "params", [{}, {"voter": "naive_bayes"}, {"max_features": 0.5, "min_samples_leaf": 1}]
)
@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_sharing_work_across_folds_changes_nothing(params, classes):
    data = random_cohort(7, 40, classes, alleles=30)
    assert (np.unique(data.values, return_counts=True)[1] == 1).sum() > 3, (
        "some alleles must be unseen in a fold"
    )
    assert_shared_folds_equal_refits(data, model="tree_vote", params=params)


def test_a_held_out_person_does_not_set_the_resolution():
    pairs = ["01:01 02:01"] * 14 + ["01:02 02:01"] * 14 + ["01 02", "01 02:01"]
    data = genotypes({"A": pairs}, ["a"] * 14 + ["b"] * 16)
    assert_shared_folds_equal_refits(data, model="tree")


def test_a_held_out_person_does_not_set_a_covariates_bins():
    data = random_cohort(2, 24)
    age = (np.arange(24) + 12 * (data.column("label") == "case")).astype(str)
    assert_shared_folds_equal_refits(with_columns(data, age=age), model="tree_vote", covariates="age")


def test_a_panel_of_alleles():
    assert_shared_folds_equal_refits(
        random_cohort(2, 30), model="tree_vote", features=["A*01", "B*02", "KIR2DL1"]
    )
