import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from bloodmark.errors import InputError
from bloodmark.models import tuning
from bloodmark.models.forest import Forest
from bloodmark.models.functional_trees.adaboost import BoostedFunctionalTrees
from bloodmark.models.registry import MODELS
from bloodmark.models.splitting import grouped_folds
from bloodmark.validation.tuning import best_threshold, tune
from cohorts import cohort, recipe

GRIDS = {
    "auto": {"priors": ["cohort", "equal"]},
    "logistic": {"C": [0.01, 1]},
    "rf": {"n_estimators": [3, 9], "max_features": [2, 10]},
    "extra_trees": {"n_estimators": [9, 3]},
    "lda_rf": {"n_estimators": [3, 9]},
    "mlp": {"hidden_layer_sizes": [[4], [4, 4]], "max_iter": [20]},
    "svm_rfe": {"C": [0.3, 3], "inner_folds": [2]},
    "ft": {"iterations": [3, "aic"]},
    "adaboost_ft": {"rounds": [1, 2, 4], "shrinkage": [0.2, 0.9]},
    "tree": {"max_leaf_nodes": [2, 4]},
    "naive_bayes": {"var_smoothing": [0.01, 10]},
}


@pytest.mark.parametrize("model", [name for name in MODELS if MODELS[name].input_for("analytes")])
def test_each_candidate_scores_as_if_it_were_refitted_alone(model):
    data = cohort(24, visits=2, features=12, effect=0.8, subject_sd=0.5)
    settings = recipe(model, grid=GRIDS[model], objective="f1", inner_folds=2)
    tuned = tune(settings, data)
    folds = grouped_folds(data.column("label"), data.column("group"), 2, settings.seed)
    truth = np.concatenate([data.column("label")[test] for _, test in folds])
    for candidate in tuned.scores:
        alone = recipe(model, params=candidate["params"])
        calls = np.concatenate(
            [alone.fit(data.take(train)).predict(data.take(test)) for train, test in folds]
        )
        assert candidate["score"] == pytest.approx(f1_score(truth, calls, pos_label="b"))
    assert tuned.params in [
        c["params"] for c in tuned.scores if c["score"] == max(s["score"] for s in tuned.scores)
    ]


@pytest.mark.parametrize(("model", "ensemble"), [("rf", Forest), ("adaboost_ft", BoostedFunctionalTrees)])
def test_one_fit_serves_every_size(model, ensemble, monkeypatch):
    sizes, fit = [], ensemble.fit

    def counted(self, X, y):
        sizes.append(getattr(self, self.size_parameter))
        return fit(self, X, y)

    monkeypatch.setattr(ensemble, "fit", counted)
    tune(recipe(model, grid=GRIDS[model], inner_folds=3), cohort(effect=1))
    assert sizes == [max(GRIDS[model][ensemble.size_parameter])] * 2 * 3


def test_inner_folds_keep_subjects_whole_and_spread_sub_classes(monkeypatch):
    data = cohort(36, visits=3)
    data.sheet["stratum"] = [f"{int(subject[1:]) % 12}" for subject in data.sheet["subject"]]
    folds, real = [], tuning.predict_grid
    monkeypatch.setattr(tuning, "predict_grid", lambda *given: folds.append(given[2]) or real(*given))
    tune(recipe("logistic", grid=GRIDS["logistic"], inner_folds=3), data)
    assert len(folds) == 3
    for train, test in folds:
        assert not set(data.column("subject")[train]) & set(data.column("subject")[test])
        assert np.unique(data.column("stratum")[test], return_counts=True)[1].tolist() == [3] * 12


def test_the_final_fit_uses_the_winner_and_its_threshold():
    data = cohort(120, effect=0.8, classes=("a", "a", "a", "a", "b"))
    grid = {"C": [1e-9, 0.05]}
    model = recipe(
        "logistic", params={"class_weight": None}, grid=grid, objective="f1", tune_threshold=True
    ).fit(data)
    assert model.chosen["params"]["C"] == model.estimator.C
    assert model.threshold < 0.4
    assert (model.predict(data) == "b").tolist() == (
        model.predict_proba(data)[:, 1] >= model.threshold
    ).tolist()


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 19)), min_size=2, max_size=30))
def test_no_threshold_has_a_better_f1(rows):
    truth, risk = np.array(rows)[:, 0] == 1, np.array(rows)[:, 1] / 20
    assume(0 < truth.sum() < len(truth))

    def f1(cut):
        return 2 * (truth & (risk >= cut)).sum() / (truth.sum() + (risk >= cut).sum())

    assert f1(best_threshold(truth, risk, "f1")) >= max(map(f1, risk[risk > risk.min()]), default=0) - 1e-9


def test_a_class_of_one_subject_takes_the_first_values():
    data = cohort(8, visits=2, classes=("a",) * 7 + ("b",))
    assert recipe("logistic", grid={"C": [0.5, 2]}).fit(data).estimator.C == 0.5


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        ("rf", "n_estimators", 0),
        ("rf", "max_features", "auto"),
        ("rf", "max_features", 1.5),
        ("rf", "sampling", "strata"),
        ("ft", "iterations", "bic"),
        ("adaboost_ft", "shrinkage", "0,5"),
        ("adaboost_ft", "weight_trimming", 1),
        ("auto", "priors", "balanced"),
    ],
)
def test_a_bad_value_in_a_grid_is_named_before_any_fit(model, name, value):
    with pytest.raises(InputError, match=f"{name} cannot be"):
        recipe(model, grid={name: [value]}).check()
