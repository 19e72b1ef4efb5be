from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import check_calibration
from audit_cohorts import dataset
from bloodmark.evaluation.audit import permutation
from bloodmark.audit.budget import budget_for, one_repeat
from bloodmark.audit.permutations import permutation_test, relabelled, sequential_p, shuffler
from bloodmark.validation.fold_loop import cross_validate
from bloodmark.validation.splits import make_folds
from bloodmark.validation.learner import ModelSpec


def test_sequential_p_is_exact_over_every_outcome(monkeypatch):
    """Under the null the number of matches is uniform, and every order of them is equally likely."""
    monkeypatch.setattr(permutation, "FIRST_LOOK", 5)
    most, chances = 12, {}
    for matches in range(most + 1):
        for places in combinations(range(most), matches):
            draws = iter(float(draw in places) for draw in range(most))
            p = round(sequential_p(0.5, draws.__next__, most)[1], 9)
            chances[p] = chances.get(p, 0) + 1 / (most + 1) / comb(most, matches)
    assert len(chances) > 10
    assert np.cumsum([chances[p] for p in sorted(chances)]) == pytest.approx(sorted(chances))


@pytest.mark.parametrize(
    ("score", "most", "draws", "p"),
    [(0, 99, 39, 0.025), (1, 99, 6, 1), (0, 19, 19, 0.05), (0, 999, 399, 0.0025)],
)
def test_it_stops_once_the_answer_is_clear(score, most, draws, p):
    scores, found = sequential_p(0.5, lambda: score, most)
    assert (len(scores), found) == (draws, pytest.approx(p))


@given(st.integers(0, 1000), st.integers(0, 8))
def test_shuffles_keep_subjects_pairs_and_folds(seed, pairs):
    rng = np.random.default_rng(seed)
    units = [(f"pair{n}", label) for n in range(pairs) for label in "ab"] + [
        (f"one{n}", "ab"[n % 2]) for n in range(12)
    ]
    groups, labels = np.repeat(units, rng.integers(1, 4, len(units)), axis=0).T
    sheet = dataset("analytes", np.zeros((len(labels), 1)), subject=groups, label=labels).sheet
    folds = make_folds(sheet, one_repeat(3), seed)
    shuffle = shuffler(labels, groups, folds, rng)
    shuffles = [shuffle() for _ in range(5)]
    assert any((moved != labels).any() for moved in shuffles)
    for moved in shuffles:
        assert (
            len(set(zip(groups, labels, moved, strict=True)))
            == len(set(zip(groups, moved, strict=True)))
            == len(units)
        )
        for fold in folds:
            before, after = (
                sorted(y for _, y in set(zip(groups[fold.test], ys[fold.test], strict=True)))
                for ys in (labels, moved)
            )
            assert before == after


@pytest.mark.parametrize(
    "model",
    [
        {"model": "logistic", "select": "linear_svm", "top": 5},
        {"model": "logistic", "grid": {"C": [0.001, 10]}, "inner_folds": 2},
    ],
)
def test_shared_work_gives_the_scores_of_whole_refits(model):
    data = check_calibration.cohort(check_calibration.DESIGNS[2], 1, np.random.default_rng(0))
    recipe = ModelSpec.model_validate({"kind": "analytes", "model": model, "positive": "case"})
    folds = make_folds(data.sheet, one_repeat(3), 1)
    test = permutation_test(recipe, data, folds, 2)
    shuffle = shuffler(data.column("label"), data.column("group"), folds, np.random.default_rng(recipe.seed))
    for labels, ours in zip(
        [data.column("label"), shuffle(), shuffle()], [test.observed, *test.shuffled], strict=True
    ):
        plain = cross_validate(recipe, relabelled(data, labels), folds)
        assert ours == pytest.approx(roc_auc_score(plain["label"] == "case", plain["p_case"]))


def test_null_cohorts_are_rarely_rejected():
    p = np.array([check_calibration.null_p("logistic", seed) for seed in range(20)])
    assert (p <= 0.05).sum() <= 3
    assert 0.3 < np.median(p) < 0.8


def test_intervals_cover_the_true_score():
    hits = [check_calibration.covered("logistic", seed, one_repeat(5))["auroc"] for seed in range(20)]
    assert sum(hits) >= 18


def test_slow_models_and_large_cohorts_get_fewer_refits():
    def refits(model, rows, features):
        budget = budget_for(ModelSpec.model_validate({"kind": "reads", "model": model}), rows, features)
        return budget.scored_folds * budget.permutations

    assert refits("auto", 48, 262_144) == 5 * 99
    assert refits("logistic", 5000, 50_000) == refits("logistic", 2500, 262_144) == 24
    assert refits("lstm", 48, 262_144) == refits("svm_rfe", 242, 2000) == 24
    assert refits({"model": "rf", "grid": {"max_depth": [2, 4]}}, 48, 2000) == 24
