from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bloodmark.validation.fold_loop import cross_validate, predict_fold
from bloodmark.validation.metrics import score
from bloodmark.validation.splits import leaky_folds, make_folds
from bloodmark.settings.analysis import ValidationSettings
from cohorts import cohort, recipe

ONCE = ValidationSettings(repeats=1)
FEW_TREES = {"params": {"n_estimators": 20}}
RECIPES = [
    ("auto", {}),
    ("logistic", {"grid": {"C": [0.01, 1]}, "tune_threshold": True}),
    ("lda_rf", FEW_TREES),
    ("rf", FEW_TREES),
    ("extra_trees", FEW_TREES | {"select": "linear_svm", "oversample": "random"}),
    ("mlp", {"select": "linear_svm", "oversample": "smote"}),
    ("svm_rfe", {}),
    ("ft", {}),
    ("adaboost_ft", {}),
    ("tree", {}),
    ("naive_bayes", {}),
]


@pytest.mark.parametrize(("model", "settings"), RECIPES)
def test_a_test_folds_values_and_labels_change_nothing_fitted(model, settings):
    data = cohort(35, features=35, effect=1, kind="counts")
    fold = make_folds(data.sheet, ONCE, seed=1)[0]
    values, sheet = data.values.copy(), data.sheet.copy()
    values[fold.test[1:]] = np.random.default_rng(1).integers(0, 10**6, values[fold.test[1:]].shape)
    sheet.loc[fold.test, "label"] = sheet["label"][fold.test].map({"a": "b", "b": "a"})
    made = recipe(model, kind="counts", **settings)
    clean, altered = (predict_fold(made, d, fold) for d in (data, replace(data, values=values, sheet=sheet)))
    np.testing.assert_array_equal(clean.model.predict_proba(data), altered.model.predict_proba(data))
    pd.testing.assert_series_equal(clean.model.importances(), altered.model.importances())
    assert clean.predictions["p_b"][0] == pytest.approx(altered.predictions["p_b"][0], abs=1e-6)


@pytest.mark.parametrize(("model", "settings"), [("logistic", {}), ("lda_rf", FEW_TREES), ("auto", {})])
def test_subject_effects_alone_score_at_chance(model, settings):
    def auroc(split, seed):
        data = cohort(40, visits=4, features=150, subject_sd=2, kind="counts", seed=seed)
        table = cross_validate(recipe(model, kind="counts", **settings), data, split(data.sheet, ONCE, seed))
        return score(table, ["a", "b"], "b")["auroc"]

    assert np.mean([auroc(make_folds, seed) for seed in range(4)]) == pytest.approx(0.5, abs=0.12)
    assert auroc(leaky_folds, 0) > 0.9, "the cohort must be one that a leak would show in"
