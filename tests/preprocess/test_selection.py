import numpy as np
import pytest
from cohorts import three_classes
from imblearn.over_sampling import SMOTE
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.svm import LinearSVC

from bloodmark.models.shared_work import SharedWork
from bloodmark.preprocess.oversampling import oversample
from bloodmark.preprocess.selection import (
    consensus_ranks,
    elimination_ranks,
    linear_svm_weights,
    select_features,
)


def test_linear_selection_equals_scikit_learns():
    X, y = three_classes()
    reference = SelectFromModel(LinearSVC(dual=True, tol=1e-8)).fit(X, y)
    assert linear_svm_weights(X, y) == pytest.approx(np.abs(reference.estimator_.coef_).sum(axis=0), abs=1e-3)
    assert (select_features(SharedWork(X), y, "linear_svm", None, 0) != reference.get_support()).sum() <= 1


def test_elimination_equals_scikit_learns():
    X, y = three_classes(60, 15)
    reference = RFE(LinearSVC(dual=False, tol=1e-6), n_features_to_select=1).fit(X, y == "a")
    assert elimination_ranks(X, y == "a").tolist() == reference.ranking_.tolist()


def test_consensus_is_the_overlap_of_three_lists():
    ranks = consensus_ranks(*three_classes(), seed=0)
    consensus = ranks.pop("consensus")
    overlap = np.all([rank <= 60 for rank in ranks.values()], axis=0)
    assert set(consensus[overlap]) == set(range(1, overlap.sum() + 1))
    assert set(consensus[:6]) == set(range(1, 7))


@pytest.mark.parametrize("method", ["linear_svm", "consensus"])
def test_top_is_capped_by_the_features(method):
    X, y = three_classes(features=8)
    assert select_features(SharedWork(X), y, method, 40, 0).all()


@pytest.mark.parametrize("method", ["random", "smote"])
@pytest.mark.parametrize("minority", [1, 2, 5, 6])
def test_a_small_class_is_balanced_from_its_own_rows(method, minority):
    y = np.array(["common"] * 20 + ["middle"] * 9 + ["rare"] * minority)
    X = np.random.default_rng(0).normal(size=(len(y), 4)).astype(np.float32)
    values, labels = oversample(X, y, method, 0)
    assert np.unique(labels, return_counts=True)[1].tolist() == [20, 20, 20]
    assert np.array_equal(values[: len(X)], X)
    made, rare = values[labels == "rare"], X[y == "rare"]
    assert (made >= rare.min(axis=0) - 1e-6).all() and (made <= rare.max(axis=0) + 1e-6).all()
    assert (len(np.unique(made, axis=0)) > minority) == (method == "smote" and minority > 1)


def test_smote_is_imbalanced_learns_where_the_class_is_large_enough():
    X, y = three_classes(features=8)
    assert np.array_equal(
        oversample(X, y == "a", "smote", 3)[0],
        SMOTE(random_state=3).fit_resample(X, y == "a")[0],
    )
