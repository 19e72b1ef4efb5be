import numpy as np
import pytest
from cohorts import calls_of, cohort, learner, probabilities_of
from every_model import EVERY_MODEL, as_kind, estimator, learner_for
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from bloodmark.errors import InputError
from bloodmark.models.forest import Forest
from bloodmark.models.functional_trees.adaboost import BoostedFunctionalTrees
from bloodmark.models.splitting import grouped_folds
from bloodmark.validation import tuning
from bloodmark.validation.cross_validation import fit_model
from bloodmark.validation.tuning import best_threshold, tune

# Grids that reach a model's special cases. Any other model gets one from its own parameters.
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
    "lstm": {"epochs": [1, 3], "random_state": [0]},
}


def grid_for(name, input_type):
    defaults = estimator(name, input_type).get_params()
    if name in GRIDS and GRIDS[name].keys() <= defaults.keys():
        return GRIDS[name]
    for parameter, value in defaults.items():
        if type(value) in (int, float) and value > 0:
            return {parameter: [value, value + 1 if type(value) is int else value / 2]}
    pytest.skip(f"{name} has no number to tune")


@pytest.mark.parametrize(("name", "input_type"), EVERY_MODEL)
def test_each_candidate_scores_as_if_it_were_refitted_alone(name, input_type, tmp_path):
    made = learner_for(
        name, input_type, "analytes", grid=grid_for(name, input_type), objective="f1", inner_folds=2
    )
    kind = "analytes" if input_type == "numeric" else "counts"
    data = as_kind(
        cohort(24, visits=2, features=12, effect=0.8, subject_sd=0.5, kind=kind), made.spec.kind, tmp_path
    )
    tuned = tune(made, data)
    folds = grouped_folds(data.column("label"), data.column("group"), 2, made.spec.seed)
    truth = np.concatenate([data.column("label")[test] for _, test in folds])
    assert len(tuned.inner_scores) > 1
    for candidate in tuned.inner_scores:
        alone = learner(name, made.spec.kind, params=candidate["params"])
        calls = np.concatenate(
            [calls_of(fit_model(alone, data.take(train)), data.take(test)) for train, test in folds]
        )
        assert candidate["score"] == pytest.approx(f1_score(truth, calls, pos_label="b"))
    assert tuned.params in [
        c["params"] for c in tuned.inner_scores if c["score"] == max(s["score"] for s in tuned.inner_scores)
    ]


@pytest.mark.parametrize(("model", "ensemble"), [("rf", Forest), ("adaboost_ft", BoostedFunctionalTrees)])
def test_one_fit_serves_every_size(model, ensemble, monkeypatch):
    sizes, fit = [], ensemble.fit

    def counted(self, X, y):
        sizes.append(getattr(self, self.size_parameter))
        return fit(self, X, y)

    monkeypatch.setattr(ensemble, "fit", counted)
    tune(learner(model, grid=GRIDS[model], inner_folds=3), cohort(effect=1))
    assert sizes == [max(GRIDS[model][ensemble.size_parameter])] * 2 * 3


def test_inner_folds_keep_subjects_whole_and_spread_sub_classes(monkeypatch):
    data = cohort(36, visits=3)
    data.sheet["stratum"] = [f"{int(subject[1:]) % 12}" for subject in data.sheet["subject"]]
    folds, real = [], tuning.predict_grid
    monkeypatch.setattr(tuning, "predict_grid", lambda *given: folds.append(given[0].fold) or real(*given))
    tune(learner("logistic", grid=GRIDS["logistic"], inner_folds=3), data)
    assert len(folds) == 3
    for _, _, train, test in folds:
        assert not set(data.column("subject")[train]) & set(data.column("subject")[test])
        assert np.unique(data.column("stratum")[test], return_counts=True)[1].tolist() == [3] * 12


def test_the_final_fit_uses_the_winner_and_its_threshold():
    data = cohort(120, effect=0.8, classes=("a", "a", "a", "a", "b"))
    grid = {"C": [1e-9, 0.05]}
    model = fit_model(
        learner("logistic", params={"class_weight": None}, grid=grid, objective="f1", tune_threshold=True),
        data,
    )
    assert model.chosen["params"]["C"] == model.estimator.C
    assert model.threshold < 0.4
    assert (calls_of(model, data) == "b").tolist() == (
        probabilities_of(model, data)[:, 1] >= model.threshold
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
    assert fit_model(learner("logistic", grid={"C": [0.5, 2]}), data).estimator.C == 0.5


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
        learner(model, grid={name: [value]}).check()
