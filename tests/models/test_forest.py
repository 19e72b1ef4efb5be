import numpy as np
import pytest
from cohorts import cohort
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from bloodmark.models.forest import Forest, draw_rows


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_one_tree_is_scikit_learns_gini_tree(classes):
    data = cohort(300, features=8, effect=0.7, classes=classes)
    X, labels = data.values, data.column("label")
    shape = {"max_depth": 3, "min_samples_leaf": 15, "max_features": None, "random_state": 0}
    ours = Forest(1, sampling="all", **shape).fit(X[:200], labels[:200])
    theirs = DecisionTreeClassifier(**shape).fit(X[:200], labels[:200])
    assert ours.predict_proba(X[200:]) == pytest.approx(theirs.predict_proba(X[200:]))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize(
    ("params", "peer"),
    [({}, RandomForestClassifier), ({"splitter": "random", "sampling": "all"}, ExtraTreesClassifier)],
)
def test_forests_agree_with_scikit_learns(params, peer):
    data = cohort(200, effect=1)
    X, labels = data.values, data.column("label")
    ours, theirs = (
        model.fit(X[:80], labels[:80]).predict_proba(X[80:])
        for model in (Forest(300, random_state=0, **params), peer(300, random_state=0))
    )
    assert np.abs(ours - theirs).mean() < 0.04


@given(st.lists(st.integers(1, 30), min_size=2, max_size=4), st.integers(0, 99))
def test_draws_by_class_keep_or_level_the_class_sizes(sizes, seed):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    members = [np.flatnonzero(codes == code) for code in range(len(sizes))]
    for sampling, expected in (("stratified", sizes), ("balanced", [min(sizes)] * len(sizes))):
        assert (
            np.bincount(codes[draw_rows(members, sampling, np.random.RandomState(seed))]).tolist() == expected
        )
