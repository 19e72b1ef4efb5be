from dataclasses import replace
from functools import partial
from itertools import combinations
from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
from audit_cohorts import dataset
from hypothesis import given
from hypothesis import strategies as st
from in_process import split
from sklearn.metrics import roc_auc_score

import check_calibration
from bloodmark.audit import permutations
from bloodmark.audit.budget import audit_folds, budget_for
from bloodmark.audit.permutations import Permuter, Shuffles, shuffler
from bloodmark.audit.steps import shuffle_labels
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import load_cohort
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.splits import make_folds, one_repeat


def scripted(scores, most, chunks=1):
    """The test on given scores, shared among jobs as the workflow shares it: each sees only its own of a look."""
    permuter, found = SimpleNamespace(seed=0, shuffle=lambda rng: None), Shuffles(0.5, most, 10)
    for look in (range(found.first_look), range(found.first_look, most)):
        earlier = dict(found.scores)
        for chunk in range(chunks):
            numbers = look[chunk::chunks]
            permuter.score = partial(next, (scores[number] for number in numbers))
            found.scores |= Permuter.draw(permuter, replace(found, scores=dict(earlier)), numbers).scores
    return found


def test_sequential_p_is_exact_over_every_outcome(monkeypatch):
    """Under the null the number of matches is uniform, and every order of them is equally likely."""
    monkeypatch.setattr(permutations, "FIRST_LOOK", 5)
    most, chances = 12, {}
    for matches in range(most + 1):
        for places in combinations(range(most), matches):
            p = round(scripted([float(draw in places) for draw in range(most)], most).p(), 9)
            chances[p] = chances.get(p, 0) + 1 / (most + 1) / comb(most, matches)
    assert len(chances) > 10
    assert np.cumsum([chances[p] for p in sorted(chances)]) == pytest.approx(sorted(chances))


@pytest.mark.parametrize(
    ("score", "most", "draws", "p"),
    [(0, 99, 39, 0.025), (1, 99, 6, 1), (0, 19, 19, 0.05), (0, 999, 399, 0.0025)],
)
def test_it_stops_once_the_answer_is_clear(score, most, draws, p):
    found = scripted([score] * most, most)
    assert (len(found.scores), len(found.drawn()), found.p()) == (draws, draws, pytest.approx(p))


@pytest.mark.parametrize("most", [19, 39, 40, 99, 199])
def test_any_number_of_jobs_reach_the_serial_result_on_any_scores(most):
    rng, stops = np.random.default_rng(most), set()
    for rate in np.repeat([0, 0.02, 0.05, 0.1, 0.5], 8):
        scores = ((rng.random(most) < rate) + rng.random(most) / 4).tolist()
        serial = scripted(scores, most)
        assert serial.drawn() == list(serial.scores.values()), "one job draws nothing needless"
        for chunks in (2, 3, 8, 50):
            shared = scripted(scores, most, chunks)
            assert (shared.drawn(), shared.p()) == (serial.drawn(), serial.p())
        stops.add(len(serial.scores))
    assert most in stops and len(stops) > 5


@pytest.mark.parametrize(
    ("effect", "stops"),
    [(0, range(1, 5)), (0.7, [12]), (3, [5])],
    ids=["before the first look", "after it", "at it"],
)
def test_the_jobs_of_both_looks_draw_what_a_serial_run_does(tmp_path, monkeypatch, effect, stops):
    monkeypatch.setattr(permutations, "FIRST_LOOK", 5)
    data = check_calibration.simulated_visits(check_calibration.DESIGNS[0], effect, np.random.default_rng(0))
    given = split(data, tmp_path)
    (spec,), validation = given["specs"], given["analysis"].validation
    cohort = load_cohort(given["matrix"], given["design"])
    permuter = Permuter(Learner(spec), cohort.data, audit_folds(cohort, validation, spec))
    serial = permuter.draw(permuter.start(12), range(12))
    assert len(serial.drawn()) in stops
    for chunks in (1, 2, 7):
        earlier = []
        for look in ("first", "second"):
            files = [tmp_path / f"{look}{chunk}.json" for chunk in range(chunks)]
            for chunk, file in enumerate(files):
                shuffle_labels(
                    given["matrix"], given["design"], file, spec, validation, 12, chunk, chunks, earlier
                )
            earlier = files
        shared = Shuffles.load(earlier)
        assert (shared.observed, shared.drawn(), shared.p()) == (serial.observed, serial.drawn(), serial.p())


@given(st.integers(0, 1000), st.integers(0, 8))
def test_shuffles_keep_subjects_pairs_and_folds(seed, pairs):
    rng = np.random.default_rng(seed)
    units = [(f"pair{n}", label) for n in range(pairs) for label in "ab"] + [
        (f"one{n}", "ab"[n % 2]) for n in range(12)
    ]
    groups, labels = np.repeat(units, rng.integers(1, 4, len(units)), axis=0).T
    sheet = dataset("analytes", np.zeros((len(labels), 1)), subject=groups, label=labels).sheet
    folds = make_folds(sheet, one_repeat(3), seed)
    shuffle = shuffler(labels, groups, folds)
    shuffles = [shuffle(rng) for _ in range(5)]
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
    data = check_calibration.simulated_visits(check_calibration.DESIGNS[2], 1, np.random.default_rng(0))
    learner = Learner(ModelSpec(kind="analytes", model=model, positive="case"))
    folds = make_folds(data.sheet, one_repeat(3), 1)
    permuter = Permuter(learner, data, folds)
    found = permuter.draw(permuter.start(2), range(2))
    shuffle = shuffler(data.column("label"), data.column("group"), folds)
    shuffled = [shuffle(np.random.default_rng([learner.spec.seed, number])) for number in range(2)]
    for labels, ours in zip([data.column("label"), *shuffled], [found.observed, *found.drawn()], strict=True):
        plain = cross_validate(learner, data.assign(label=labels), folds)
        assert ours == pytest.approx(roc_auc_score(plain["label"] == "case", plain["p_case"]))


@pytest.mark.slow
def test_null_cohorts_are_rarely_rejected():
    # A true false-alarm rate of 5% passes 99% of the time, and one of 15% passes 3% of the time.
    # Few shuffles and folds buy the cohorts. The test is exact for any number of either.
    p = np.array([check_calibration.null_p("logistic", seed, one_repeat(3), most=19) for seed in range(150)])
    assert (p <= 0.05).sum() <= 14
    assert 0.3 < np.median(p) < 0.8


@pytest.mark.slow
def test_intervals_cover_the_true_score():
    # A true coverage of 95% passes 98% of the time, and one of 85% passes 4% of the time.
    hits = [check_calibration.covered("logistic", seed, one_repeat(5))["auroc"] for seed in range(120)]
    assert sum(hits) >= 109


def test_slow_models_and_large_cohorts_get_fewer_refits():
    def refits(model, rows, features):
        budget = budget_for(ModelSpec.model_validate({"kind": "reads", "model": model}), rows, features)
        return budget.scored_folds * budget.permutations

    assert refits("auto", 48, 262_144) == 5 * 99
    assert refits("logistic", 5000, 50_000) == refits("logistic", 2500, 262_144) == 24
    assert refits("lstm", 48, 262_144) == refits("svm_rfe", 242, 2000) == 24
    assert refits({"model": "rf", "grid": {"max_depth": [2, 4]}}, 48, 2000) == 24
