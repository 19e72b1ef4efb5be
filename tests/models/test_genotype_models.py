from itertools import combinations

import numpy as np
import pytest
from genotype_cohorts import genotypes, random_cohort
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from bloodmark.errors import InputError
from bloodmark.models.genotype.encodings import ENCODINGS, GenotypeEncoder
from bloodmark.models.genotype.naive_bayes import GenotypeBayes
from bloodmark.models.genotype.tree import GenotypeTree
from bloodmark.models.genotype.vote import EncodingVote
from bloodmark.preprocess.allele_doses import AlleleDoses

seeds = st.integers(0, 10_000)


def fitted(model, data):
    """The model, and a function from a cohort to its matrix."""
    doses = AlleleDoses()
    doses.fit_transform(data)
    return model.fit(doses.transform(data), data.column("label"), doses.names_), doses.transform


def gini(counts):
    return counts.sum() - (counts**2).sum() / counts.sum()


def test_the_five_encodings_of_one_person():
    data = genotypes({"A": ["68 01", "02 02"], "B": ["35 -", "08 35"], "KIR2DL1": ["1", "0"]})
    doses = AlleleDoses()
    doses.fit_transform(data)
    encoder = GenotypeEncoder(ENCODINGS, doses.transform(data), doses.names_)

    def described(encoding, row):
        levels = encoder.levels[encoding]
        held = [level for level in encoder.transform(doses.transform(data))[encoding][row] if level]
        variables = np.searchsorted(levels.starts, held, side="right") - 1
        return sorted(
            f"{levels.variables[v]}={levels.names[n]}" for v, n in zip(variables, held, strict=True)
        )

    kir = "KIR2DL1=KIR2DL1"
    for encoding in ("ordered", "ordered_one_hot"):
        assert described(encoding, 0) == ["A_1=A*01", "A_2=A*68", "B_1=B*35", "B_2=", kir]
    assert described("carrier", 0) == ["A=A*01", "A=A*68", "B=B*35", kir]
    assert described("carrier", 1) == ["A=A*02", "B=B*08", "B=B*35"]
    for encoding in ("pair", "pair_one_hot"):
        assert described(encoding, 0) == ["A=A*01+A*68", "B=", kir]
        assert described(encoding, 1) == ["A=A*02+A*02", "B=B*08+B*35"]


@given(seeds)
def test_a_categorical_split_is_the_best_of_all_sets(seed):
    rng = np.random.default_rng(seed)
    alleles, labels = rng.integers(1, 7, 50), rng.permutation(np.resize(["a", "b", "b"], 50))
    data = genotypes({"A": [f"{n:02} {n:02}" for n in alleles]}, labels)
    model, _ = fitted(GenotypeTree(encoding="pair", max_leaf_nodes=2, min_samples_leaf=1), data)
    weighted = np.column_stack([(labels == c) / (labels == c).sum() for c in "ab"])
    found = np.unique(alleles)
    sides = [np.isin(alleles, s) for size in range(1, len(found)) for s in combinations(found, size)]
    best = min(gini(weighted[side].sum(axis=0)) + gini(weighted[~side].sum(axis=0)) for side in sides)
    counts = model.voters_["pair"].counts
    assert sum(gini(leaf / counts[0]) for leaf in counts[1:]) == pytest.approx(best)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_a_tree_of_carriers_equals_scikit_learns(criterion, classes):
    data = random_cohort(3, 700, classes, untyped=0)
    shape = {"criterion": criterion, "max_leaf_nodes": 7, "min_samples_leaf": 15}
    ours, matrix = fitted(GenotypeTree(**shape), data)
    theirs = DecisionTreeClassifier(class_weight="balanced", **shape).fit(
        matrix(data) > 0, data.column("label")
    )
    our_leaves = np.unique(ours.predict_proba(matrix(data)), axis=0, return_inverse=True)[1]
    assert len(set(zip(our_leaves, theirs.apply(matrix(data) > 0), strict=True))) == 7 == len(set(our_leaves))
    assert (ours.predict(matrix(data)) == theirs.predict(matrix(data) > 0)).all()


@given(seeds)
@settings(max_examples=10)
def test_naive_bayes_equals_scikit_learns(seed):
    data = random_cohort(seed, untyped=0)
    labels = data.column("label")
    ours, matrix = fitted(GenotypeBayes(encoding="carrier", priors="empirical"), data)
    carriers = matrix(data)[:, matrix(data).any(axis=0)] > 0
    expected = BernoulliNB().fit(carriers, labels).predict_proba(carriers)
    np.testing.assert_allclose(ours.predict_proba(matrix(data)), expected)
    ours, matrix = fitted(GenotypeBayes(encoding="ordered", alpha=0.5), data)
    codes = OrdinalEncoder().fit_transform(data.values)
    expected = CategoricalNB(alpha=0.5, fit_prior=False).fit(codes, labels).predict_proba(codes)
    np.testing.assert_allclose(ours.predict_proba(matrix(data)), expected)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_untyped_person_gets_the_priors_from_naive_bayes(encoding):
    model, matrix = fitted(
        GenotypeBayes(encoding=encoding, priors={"case": 1, "control": 3}), random_cohort(1)
    )
    blank = genotypes({"A": ["- -"], "B": ["- -"], "KIR2DL1": [""]})
    np.testing.assert_allclose(model.predict_proba(matrix(blank)), [[0.25, 0.75]])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_being_untyped_is_never_a_split(encoding):
    data = genotypes(
        {"A": ["01 02"] * 20 + ["- -"] * 20, "KIR3DL3": ["1"] * 20 + [""] * 20}, np.repeat(["a", "b"], 20)
    )
    model, matrix = fitted(GenotypeTree(encoding=encoding), data)
    np.testing.assert_allclose(model.predict_proba(matrix(data)), 0.5)


def test_untyped_people_follow_the_larger_branch_and_unseen_alleles_are_not_carried():
    data = genotypes({"A": ["01 01"] * 30 + ["02 02"] * 10}, ["a"] * 30 + ["b"] * 10)
    model, matrix = fitted(GenotypeTree(), data)
    assert model.predict(matrix(genotypes({"A": ["- -", "99 01", "99 02"]}))).tolist() == ["a", "a", "b"]


def test_priors_move_the_call():
    data = genotypes({"A": ["01 01"] * 20 + ["02 02"] * 40}, ["case"] * 8 + ["control"] * 52)
    for priors, call in (
        ("balanced", "case"),
        ("empirical", "control"),
        ({"case": 1, "control": 99}, "control"),
    ):
        model, matrix = fitted(GenotypeTree(priors=priors), data)
        assert model.predict(matrix(data))[0] == call


@pytest.mark.parametrize(("voter", "single"), [("tree", GenotypeTree), ("naive_bayes", GenotypeBayes)])
@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_the_vote_is_the_majority_of_the_five_models(voter, single, classes):
    data = random_cohort(5, 150, classes)
    vote, matrix = fitted(EncodingVote(voter=voter), data)
    calls = np.array(
        [fitted(single(encoding=encoding), data)[0].predict(matrix(data)) for encoding in ENCODINGS]
    )
    most = np.max([(calls == name).sum(axis=0) for name in classes], axis=0)
    assert ((calls == vote.predict(matrix(data))).sum(axis=0) == most).all()
    assert (most < 5).any()
    if len(classes) == 2:
        assert (
            vote.classes_[vote.predict_proba(matrix(data)).argmax(axis=1)] == vote.predict(matrix(data))
        ).all()


@pytest.mark.parametrize("columns", [{"KIR2DL1": ["1", "0"] * 10}, {"A": ["01 -", "02 -"] * 10}])
def test_kir_alone_and_half_typed_loci_are_enough(columns):
    data = genotypes(columns, ["a", "b"] * 10)
    model, matrix = fitted(EncodingVote(), data)
    assert (model.predict(matrix(data)) == data.column("label")).all()


def test_a_covariate_is_cut_into_quarters():
    data = random_cohort(1, 80)
    doses, age = AlleleDoses(), np.arange(80.0)
    X, labels = np.column_stack([doses.fit_transform(data), age]), np.where(age >= 60, "old", "young")
    model = EncodingVote().fit(X, labels, [*doses.names_, "age"])
    assert (model.predict(X) == labels).all()
    assert model.feature_importances_[-1] == 1


@pytest.mark.parametrize(
    "params",
    [{"voter": "svm"}, {"max_leaf_nodes": 1}, {"criterion": "twoing"}, {"priors": {"x": 1}}, {"max_features": 3},
     {"voter": "naive_bayes", "alpha": 0}],
)  # fmt: skip
def test_bad_parameters_are_named(params):
    with pytest.raises(InputError, match=list(params)[-1]):
        fitted(EncodingVote(**params), random_cohort(1))
