import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.svm_rfe import direct_criterion, direct_fit, direct_ranking
from bloodmark.errors import InputError
from bloodmark.models.svm_rfe.classifier import SvmRfe, spread_sample
from bloodmark.models.svm_rfe.criterion import criterion
from bloodmark.models.svm_rfe.ranking import Elimination, spared, squared_distances


def cohort(rows=80, features=20, classes=2, shift=1.5, seed=0):
    """Feature c is raised in class c."""
    y = np.arange(rows) % classes
    X = np.random.default_rng(seed).normal(size=(rows, features))
    X[np.arange(rows), y] += shift
    return X, y


@given(
    rows=st.integers(6, 70),
    features=st.sampled_from([3, 7, 130]),
    classes=st.integers(2, 3),
    gamma=st.sampled_from([1e-5, 1e-3, 2**-6, 1.0]),
    outlier=st.sampled_from([0, 80]),
)
def test_criterion_equals_a_recomputed_kernel(rows, features, classes, gamma, outlier):
    X, y = cohort(rows, features, classes)
    X[0, 1] += outlier
    distances = squared_distances(X)
    coefficients = Elimination(gamma=gamma).train(distances, y, features).coefficients
    expected = sum(direct_criterion(X, a, gamma) for a in coefficients.T)
    assert criterion(X, coefficients, distances, gamma) == pytest.approx(expected, rel=1e-8, abs=1e-9)


def test_ranking_of_real_correlated_features_equals_the_direct_one(data):
    folder = data / "tables/repeated_parkinson_voice"
    X = scale(pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0))
    y = pd.read_csv(folder / "samples.tsv", sep="\t").label.to_numpy(str)
    order, _ = Elimination(halve_above=4).rank(X, y)
    assert order.tolist() == direct_ranking(X, y, halve_above=4)
    assert order.tolist() != Elimination(halve_above=4, correlation=1).rank(X, y)[0].tolist()


def test_nested_fit_equals_the_direct_one():
    X, y = cohort(90, 12, shift=1)
    groups = np.arange(90) % 30
    model = SvmRfe(balanced=False).fit(X[:60], y[:60], groups[:60])
    panel, svm = direct_fit(X[:60], y[:60], groups[:60])
    assert model.panel_.tolist() == panel
    assert model.predict(X[60:]).tolist() == svm.predict(X[60:, panel]).tolist()


@pytest.mark.parametrize("classes", [2, 4])
def test_planted_features_are_recovered(classes):
    X, y = cohort(160, 108, classes, shift=2)
    model = SvmRfe(max_features=10, inner_folds=3).fit(X, y)
    assert set(model.ranking_[:classes]) == set(range(classes))
    assert model.score(*cohort(400, 108, classes, shift=2, seed=1)) > 0.75


def test_a_feature_pair_that_no_line_separates_is_found():
    X = np.random.default_rng(0).normal(size=(200, 12))
    assert set(SvmRfe().fit(X, X[:, 3] * X[:, 7] > 0).panel_) == {3, 7}


@pytest.mark.parametrize("seed", range(3))
def test_a_correlated_group_survives_only_with_bias_reduction(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(200) % 2
    signal = rng.normal(size=200) + y
    X = scale(
        np.column_stack([signal[:, None] + 0.1 * rng.normal(size=(200, 50)), rng.normal(size=(200, 80))])
    )

    def best_of_group(**settings):
        return np.flatnonzero(Elimination(C=10, **settings).rank(X, y)[0] < 50)[0]

    assert best_of_group() < 10
    assert best_of_group(correlation=1) >= 60


def test_one_member_of_an_unrepresented_group_is_spared():
    correlated = np.zeros((7, 7), dtype=bool)
    for a, b in [(0, 1), (1, 2), (3, 4), (4, 5), (3, 5)]:
        correlated[a, b] = correlated[b, a] = True
    batch = np.array([1, 6, 4, 3, 5])
    assert batch[spared(batch, np.array([0, 2]), correlated)].tolist() == [4]


def test_constant_features_rank_last():
    X, y = cohort()
    X[:, [2, 5]] = 3
    assert set(SvmRfe().fit(X, y).ranking_[-2:]) == {2, 5}
    assert np.isfinite(SvmRfe().fit(np.ones((20, 3)), y[:20]).predict_proba(np.ones((1, 3)))).all()


def test_inner_folds_keep_subjects_whole():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(40), 4)
    X = rng.normal(size=(40, 15))[subjects] + 0.05 * rng.normal(size=(160, 15))
    assert SvmRfe().fit(X, subjects % 2).chosen_["inner_accuracy"][-1] > 0.9
    assert SvmRfe().fit(X, subjects % 2, subjects).chosen_["inner_accuracy"][-1] < 0.7


def test_a_class_of_one_subject_needs_no_inner_folds():
    X, _ = cohort(12, 5)
    model = SvmRfe().fit(X, ["a"] * 10 + ["b"] * 2, np.arange(12) // 2)
    assert model.chosen_ == {"features": 5}


def test_many_rows_are_ranked_on_a_sample_of_every_subject():
    groups = np.repeat(np.arange(40), [100] * 4 + [2] * 36)
    rows = spread_sample(groups % 2, groups, 60, seed=0)
    assert len(rows) == 60
    assert len(set(groups[rows])) == 40
    X, y = cohort(600, 10, shift=2)
    model = SvmRfe(max_rows=100).fit(X, y)
    assert set(model.ranking_[:2]) == {0, 1}
    svm = SVC(gamma="auto", class_weight="balanced").fit(X[:, model.panel_], y)
    assert model.support_vectors_.tolist() == X[np.sort(svm.support_)][:, model.panel_].tolist()


def test_wide_data_is_ranked():
    X, y = cohort(60, 6000, shift=3)
    assert set(SvmRfe(inner_folds=2).fit(X.astype(np.float32), y).ranking_[:10]) > {0, 1}


@pytest.mark.parametrize(
    "setting", [{"halve_above": 0}, {"gamma": 0}, {"correlation": 90}, {"C": -1}, {"balanced": "no"}]
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SvmRfe(**setting).fit(*cohort())
