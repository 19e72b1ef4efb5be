import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from bloodmark.models.mlp import MultiLayerPerceptron
from bloodmark.preprocess.oversampling import oversampler
from bloodmark.preprocess.selection import consensus_ranks, elimination_ranks, linear_svm_weights, selector


def cohort(rows=48, features=300, seed=0):
    """Three classes, each with two raised features among the first six."""
    y = np.arange(rows) % 3
    X = np.random.default_rng(seed).normal(size=(rows, features))
    X[:, :6] += 3 * (y[:, None] == np.arange(6) % 3)
    return X - 3 * (np.arange(features) < 6) / 3, np.array(["a", "b", "c"])[y]


def test_mlp_has_the_papers_shape_and_learns_wide_data():
    model = MultiLayerPerceptron(random_state=0).fit(*cohort())
    assert [weights.shape for weights in model.network_.coefs_] == [(300, 32), (32, 32), (32, 3)]
    assert (model.network_.activation, model.network_.solver) == ("relu", "lbfgs")
    assert model.score(*cohort(300, seed=1)) > 0.85
    assert set(np.argsort(-model.feature_importances_)[:6]) == set(range(6))


def test_mlp_importance_is_the_gradient_of_the_logit():
    X, y = cohort(30, 40)
    model = MultiLayerPerceptron((5, 4, 3), random_state=0).fit(X, y == "a")

    def logit(values):
        return np.diff(np.log(model.predict_proba(values)))[:, 0]

    gradients = [(logit(X + 1e-6 * step) - logit(X - 1e-6 * step)) / 2e-6 for step in np.eye(40)]
    assert model.feature_importances_ == pytest.approx(np.sqrt(np.square(gradients).mean(axis=1)), rel=0.05)


def test_linear_selection_equals_scikit_learns():
    X, y = cohort()
    reference = SelectFromModel(LinearSVC(dual=True, tol=1e-8)).fit(X, y)
    assert linear_svm_weights(X, y) == pytest.approx(np.abs(reference.estimator_.coef_).sum(axis=0), abs=1e-3)
    assert (selector("linear_svm", None, 0).fit(X, y).get_support() != reference.get_support()).sum() <= 1


def test_elimination_equals_scikit_learns():
    X, y = cohort(60, 15)
    reference = RFE(LinearSVC(dual=False, tol=1e-6), n_features_to_select=1).fit(X, y == "a")
    assert elimination_ranks(X, y == "a").tolist() == reference.ranking_.tolist()


def test_consensus_is_the_overlap_of_three_lists():
    ranks = consensus_ranks(*cohort(), seed=0)
    consensus = ranks.pop("consensus")
    overlap = np.all([rank <= 60 for rank in ranks.values()], axis=0)
    assert set(consensus[overlap]) == set(range(1, overlap.sum() + 1))
    assert set(consensus[:6]) == set(range(1, 7))


@pytest.mark.parametrize("method", ["linear_svm", "consensus"])
def test_top_is_capped_by_the_features(method):
    assert selector(method, 40, 0).fit(*cohort(features=8)).get_support().all()


def test_selector_follows_scikit_learns_conventions():
    check_estimator(selector("linear_svm", None, 0), on_skip=None)


@pytest.mark.parametrize("method", ["random", "smote"])
@pytest.mark.parametrize("minority", [1, 2, 5, 6])
def test_a_small_class_is_balanced_from_its_own_rows(method, minority):
    y = np.array(["common"] * 20 + ["middle"] * 9 + ["rare"] * minority)
    X = np.random.default_rng(0).normal(size=(len(y), 4)).astype(np.float32)
    values, labels = oversampler(method, 0).fit_resample(X, y)
    assert np.unique(labels, return_counts=True)[1].tolist() == [20, 20, 20]
    assert np.array_equal(values[: len(X)], X)
    made, rare = values[labels == "rare"], X[y == "rare"]
    assert (made >= rare.min(axis=0) - 1e-6).all() and (made <= rare.max(axis=0) + 1e-6).all()
    assert (len(np.unique(made, axis=0)) > minority) == (method == "smote" and minority > 1)


def test_smote_is_imbalanced_learns_where_the_class_is_large_enough():
    X, y = cohort(features=8)
    assert np.array_equal(
        oversampler("smote", 3).fit_resample(X, y == "a")[0],
        SMOTE(random_state=3).fit_resample(X, y == "a")[0],
    )
