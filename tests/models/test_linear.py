import numpy as np
import pytest
from cohorts import calls_of, cohort, learner
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from bloodmark.errors import InputError
from bloodmark.models.auto import AutoClassifier
from bloodmark.models.kmerfidf import KmerFIDF
from bloodmark.models.lda_rf import LdaForest
from bloodmark.models.logistic import RidgeLogistic
from bloodmark.models.mlp import MultiLayerPerceptron
from bloodmark.validation.cross_validation import fit_model


@parametrize_with_checks([KmerFIDF()])
def test_kmerfidf_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_logistic_in_row_space_is_the_ordinary_one(classes):
    data = cohort(60, features=400, effect=1, classes=classes)
    train, labels, new = data.values[:40], data.column("label")[:40], data.values[40:]
    plain = LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=5000).fit(train, labels)
    assert RidgeLogistic().fit(train, labels).predict_proba(new) == pytest.approx(
        plain.predict_proba(new), abs=0.01
    )


def test_lda_in_row_space_is_the_ordinary_shrinkage_lda():
    data = cohort(30, features=200, effect=1)
    model = LdaForest(shrinkage=0.3, n_estimators=2).fit(data.values, data.column("label"))
    plain = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3)
    plain.fit(model.scaling_.transform(data.values), data.column("label"))
    assert normalize(model.coef_) == pytest.approx(normalize(plain.coef_), abs=1e-6)


def test_kmerfidf_equals_smoothed_tf_idf():
    counts = np.random.default_rng(1).poisson(0.8, (12, 30))
    expected = TfidfTransformer().fit(counts[:8]).transform(counts[8:]).toarray()
    assert KmerFIDF().fit(counts[:8]).transform(counts[8:]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        RidgeLogistic(),
        LdaForest(n_estimators=5),
        MultiLayerPerceptron(random_state=0),
        AutoClassifier(random_state=0),
    ],
)
def test_rows_shuffled_in_place_are_fitted_afresh(model):
    data = cohort(60, features=100, effect=6, kind="counts")
    counts, labels = data.values - data.values.mean(axis=0).round(), data.column("label")
    X, y, order = counts[:40], labels[:40], np.random.default_rng(0).permutation(40)
    clone(model).fit(X, y)
    X[:], y[:] = X[order], y[order]  # the same array, with the same sum
    again, on_a_copy = (clone(model).fit(rows, y) for rows in (X, X.copy()))
    assert again.predict_proba(counts[40:]) == pytest.approx(on_a_copy.predict_proba(counts[40:]))
    assert again.score(counts[40:], labels[40:]) >= 0.95


def test_kmerfidf_and_lda_forest_work_on_their_own_in_a_pipeline():
    data = cohort(60, effect=6, kind="counts")
    X, labels = data.values, data.column("label")
    model = make_pipeline(KmerFIDF(), LdaForest(n_estimators=10)).fit(X[:40], labels[:40])
    assert model.score(X[40:], labels[40:]) >= 0.9


def test_lda_rf_finds_planted_features_among_three_classes():
    data = cohort(90, features=200, effect=2.5, classes=("a", "b", "c"), kind="counts")
    model = fit_model(learner("lda_rf", kind="counts", positive=None), data.take(range(60)))
    assert (calls_of(model, data.take(range(60, 90))) == data.column("label")[60:]).mean() > 0.7
    assert set(model.importances().index[:5]) == {"f0", "f1", "f2", "f3", "f4"}


def test_an_unknown_parameter_is_named():
    with pytest.raises(InputError, match=r"no parameter 'shrinkge'\. Did you mean 'shrinkage'"):
        learner("lda_rf", params={"shrinkge": 0.1}).check()


@pytest.mark.parametrize("sizes", [(2, 2, 2, 2, 2), (20, 12, 4)])
def test_lda_rf_calls_small_and_unequal_classes_amid_noise(sizes):
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.4, (len(sizes), 3000))
    labels, new = np.repeat(range(len(sizes)), sizes), np.repeat(range(len(sizes)), 10)
    model = LdaForest(n_estimators=20).fit(rng.normal(centres[labels]), labels)
    assert np.mean(model.predict(rng.normal(centres[new])) == new) >= 0.9


def test_auto_does_not_scale_up_counts_that_preprocessing_kept_small():
    data = cohort(30, kind="counts")
    data.values[:, 0] = 5000
    model = fit_model(learner("auto", kind="counts"), data)
    assert model.preprocessor.transform(data)[:, 0].std() < 0.5
    spans = np.ptp(model.estimator.scores_, axis=0)
    assert spans[0] < 0.5 * np.median(spans)
