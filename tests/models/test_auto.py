import tracemalloc

import numpy as np
import pytest
from cohorts import cohort
from scipy.stats import norm, rankdata
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

from bloodmark.models.auto import AutoClassifier
from bloodmark.models.auto.normal_scores import NormalScores, interpolate
from bloodmark.models.forest import Forest
from bloodmark.models.logistic import RidgeLogistic
from bloodmark.models.ridge import dual_ridge, ridge

NEW = 800


def signal(kind, rows, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows + NEW, 20 if kind == "bent" else 500)), rng.random(rows + NEW) < 0.35
    if kind == "few":
        X[y, :4] += 1.2
    elif kind == "many":
        X[y] += 0.2
    elif kind == "spread":
        X[y, :25] *= 1.8
    elif kind == "bent":
        y = np.abs(X[:, :2]).sum(axis=1) + rng.normal(0, 0.4, len(X)) > 1.8
    return X[:rows], y[:rows], X[rows:], y[rows:]


def test_both_forms_of_ridge_are_scikit_learns():
    rng = np.random.default_rng(0)
    X, codes = rng.normal(1, size=(40, 25)), rng.choice(3, 40, p=[0.2, 0.3, 0.5])
    fold = train, test = np.arange(30), np.arange(30, 40)
    peer = Ridge(7).fit(
        X[train], np.eye(3)[codes[train]] - 1 / 3, compute_sample_weight("balanced", codes[train])
    )
    primal, dual = ridge(X, codes, fold, 7), dual_ridge(X @ X.T, codes, fold, 7)
    for fit in (primal, dual._replace(weights=X[train].T @ dual.weights)):
        assert fit.scores == pytest.approx(peer.predict(X[test]))
        assert X @ fit.weights + fit.intercepts == pytest.approx(peer.predict(X))


def test_normal_scores_follow_the_ranks_whatever_the_scale():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=200), rng.lognormal(0, 1, 200), rng.poisson(0.7, 200), np.ones(200)])
    table = NormalScores(X, least_spread=0)
    exact = norm.ppf((rankdata(X, axis=0) - 0.5) / len(X))
    assert np.abs(table.values - exact).mean(axis=0).max() < 0.15
    new = rng.normal(1, 5, (50, 4))
    columns = [np.interp(*own) for own in zip(new.T, table.knots.T, table.scores.T, strict=True)]
    assert interpolate(new, table.knots, table.scores) == pytest.approx(np.column_stack(columns), abs=1e-6)


@pytest.mark.parametrize("kind", ["few", "many", "spread", "bent"])
def test_it_keeps_up_with_whichever_plain_model_suits(kind):
    X, y, new, truth = signal(kind, 150)
    ours, *plain = (
        roc_auc_score(truth, model.fit(X, y).predict_proba(new)[:, 1])
        for model in (AutoClassifier(random_state=0), RidgeLogistic(), Forest(100, random_state=0))
    )
    assert ours > max(0.75, max(plain) - 0.03)


def test_probabilities_are_calibrated():
    risks, truths = [], []
    for seed, kind in enumerate(["few", "many", "none"] * 3):
        X, y, new, truth = signal(kind, 120, seed)
        risks += AutoClassifier(random_state=0).fit(X, y).predict_proba(new)[:, 1].tolist()
        truths += truth.tolist()
    fifth = np.digitize(risks, [0.2, 0.4, 0.6, 0.8])
    gaps = np.bincount(fifth, np.subtract(risks, truths)) / np.bincount(fifth)
    assert np.abs(gaps).max() < 0.08


def test_repeated_samples_do_not_make_it_sure_of_noise():
    data = cohort(240, visits=5, features=200, subject_sd=3)
    X, y, groups = data.values, data.column("label"), data.column("group")
    by_subject, by_row = (
        log_loss(y[200:], AutoClassifier(random_state=0).fit(X[:200], y[:200], given).predict_proba(X[200:]))
        for given in (groups[:200], None)
    )
    assert by_subject - np.log(2) < (by_row - np.log(2)) / 4


def test_it_names_the_planted_features_of_several_classes():
    data = cohort(90, features=1000, effect=1.2, classes=("a", "b", "c"))
    model = AutoClassifier(random_state=0).fit(data.values, data.column("label"))
    assert set(np.argsort(-model.feature_importances_)[:5]) == set(range(5))


def test_it_takes_subjects_by_the_keyword_groups():
    data = cohort(40, visits=2, effect=5, subject_sd=0.5)
    X, labels, subjects = data.values, data.column("label"), data.column("subject")
    model = AutoClassifier(random_state=1).fit(X[:60], labels[:60], groups=subjects[:60])
    assert model.classes_[model.predict_proba(X[60:]).argmax(axis=1)].tolist() == labels[60:].tolist()


def test_equal_priors_move_the_calls_towards_the_rare_class():
    X, y, new, _ = signal("few", 100)
    cohorts, equal = (AutoClassifier(p, 0).fit(X, y).predict_proba(new) for p in ("cohort", "equal"))
    assert equal[:, 1] / equal[:, 0] * y.sum() / (~y).sum() == pytest.approx(cohorts[:, 1] / cohorts[:, 0])


def test_constant_features_give_the_class_shares():
    model = AutoClassifier(random_state=0).fit(np.full((20, 50), 0.1), np.arange(20) < 5)
    assert model.predict_proba(np.ones((1, 50)))[0] == pytest.approx([0.75, 0.25], abs=0.02)


def test_a_wide_matrix_is_copied_only_once():
    X = np.random.default_rng(0).standard_normal((240, 60_000), dtype=np.float32)
    tracemalloc.start()
    AutoClassifier(random_state=0).fit(X, np.arange(240) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.6 * X.nbytes
