import re

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort
from helpers import require
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import entropy

from benchmarks import weka
from bloodmark.models.functional_trees import logitboost
from bloodmark.models.functional_trees.adaboost import BoostedFunctionalTrees
from bloodmark.models.functional_trees.c45 import best_thresholds, smallest_branch
from bloodmark.models.functional_trees.tree import FunctionalTree, probabilities
from check_functional_trees import held_out_calls, mcnemar_p, raw_table


def arrays(*arguments, **options):
    data = cohort(*arguments, **options)
    return data.values, data.column("label")


def bent(rows, seed):
    """The second feature's effect turns round with the first, which no logistic leaf can follow."""
    X = np.random.default_rng(seed).normal(size=(rows, 6))
    return X, np.where(X[:, 0] > 0.5, X[:, 1] < 0.8, X[:, 1] > 0.8)


def test_golub_gives_wekas_recorded_probes_and_calls(data):
    folder = data / "tables/array_golub_split"
    X, labels, [test] = raw_table(folder, folds=2)
    model = FunctionalTree().fit(X[~test], labels[~test])
    recorded = weka.calls_in((folder / "weka_FT_test_predictions.txt").read_text())
    assert (model.predict(X[test]) == recorded).sum() >= 32
    probes = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", usecols=[0]).squeeze()
    used = re.findall(r"\[(\w+)\]", (folder / "weka_FT_model.txt").read_text())
    assert set(probes[model.feature_importances_ > 0]) == set(used)


@pytest.mark.parametrize("name", ["mirna_ibd_germany", "repeated_parkinson_voice"])
def test_accuracy_is_within_noise_of_wekas(data, tmp_path, name):
    require("weka", "java")
    calls = held_out_calls(raw_table(data / "tables" / name, folds=2), tmp_path)
    assert mcnemar_p(calls) > 0.05
    assert (calls["ft"] == calls["weka"]).mean() > 0.75


def test_aic_chooses_as_in_weka(tmp_path):
    require("weka", "java")
    X, labels = arrays(300, features=200, effect=1.5)
    test = np.arange(300) >= 60
    ours = FunctionalTree(iterations="aic").fit(X[~test], labels[~test]).predict(X[test])
    assert (ours == weka.predict(X, labels, test, tmp_path, "-I", "-1", "-A")).mean() > 0.95


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"iterations": "aic", "weight_trimming": 0.01},
        {"iterations": "cv"},
        {"iterations": "cv", "error_on_probabilities": True},
    ],
)
def test_splits_follow_what_a_leaf_cannot(params):
    train, test = bent(400, 1), bent(500, 2)
    assert FunctionalTree(random_state=0, **params).fit(*train).score(*test) > 0.9
    assert FunctionalTree(random_state=0, min_samples_split=999, **params).fit(*train).score(*test) < 0.85


def test_units_and_constant_features_change_nothing():
    X, labels = arrays(80, effect=1, classes=("a", "b", "c"))
    other = np.c_[X * 10.0 ** np.linspace(-6, 6, 40) + 5, np.full(80, 0.1)]
    expected = FunctionalTree().fit(X[:60], labels[:60]).predict_proba(X[60:])
    assert FunctionalTree().fit(other[:60], labels[:60]).predict_proba(other[60:]) == pytest.approx(
        expected, abs=1e-4
    )


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 2)), min_size=6, max_size=60))
def test_the_threshold_has_the_gain_of_an_exhaustive_search(rows):
    x, codes = np.array(rows).T
    least = smallest_branch(len(x), 3)
    sides = [x <= value for value in np.unique(x) if least <= (x <= value).sum() <= len(x) - least]

    def bits(side):
        return side.mean() * entropy(np.bincount(codes[side]), base=2)

    with np.errstate(divide="ignore", invalid="ignore"):
        gain = best_thresholds(x[:, None], np.eye(3, dtype=int)[codes])[0, 0]
    gains = [bits(side | ~side) - bits(side) - bits(~side) - np.log2(len(sides)) / len(x) for side in sides]
    assert gain == pytest.approx(max(gains, default=-np.inf))


def test_a_nodes_own_folds_keep_subjects_whole(monkeypatch):
    data = cohort(30, visits=3, effect=1)
    seen, real = [], logitboost.grouped_folds
    monkeypatch.setattr(logitboost, "grouped_folds", lambda *given: seen.append(given[1]) or real(*given))
    model = BoostedFunctionalTrees(rounds=2, iterations="cv", random_state=0)
    model.fit(data.values, data.column("label"), data.column("group"))
    assert set(np.concatenate(seen)) <= set(data.column("group"))


def test_boosting_is_the_sigmoid_of_the_smoothed_log_odds():
    X, labels = arrays(100, effect=0.7)
    model = BoostedFunctionalTrees(rounds=4, shrinkage=0.3, random_state=0).fit(X[:60], labels[:60])
    each = np.array([probabilities(tree, X[60:], np.zeros((40, 2)))[:, 1] for tree in model.trees_])
    votes = 0.3 * logit((60 * each + 1) / 62) / 2
    assert model.predict_proba(X[60:])[:, 1] == pytest.approx(expit(2 * votes.sum(axis=0)))
    assert model.truncated(1).predict_proba(X[60:])[:, 1] == pytest.approx(each[0])


def test_boosting_beats_one_tree_on_a_spread_signal():
    X, labels = arrays(700, features=300, classes=("a", "b"))
    X[labels == "b", :60] += 0.5
    one, many = (
        model.fit(X[:100], labels[:100]).score(X[100:], labels[100:])
        for model in (FunctionalTree(), BoostedFunctionalTrees(random_state=0))
    )
    assert many > one + 0.04
