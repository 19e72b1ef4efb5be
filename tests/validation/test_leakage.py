from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, learner, probabilities_of, with_columns, write_study
from every_model import EVERY_MODEL, as_kind, learner_for
from saved_models import train

from bloodmark.dataset import Dataset
from bloodmark.external.clinical_gain import combined_predictions
from bloodmark.model_file.storage import load_saved
from bloodmark.preprocess.preprocessor import Preprocessor, Source
from bloodmark.recalibration import recalibrate
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.cross_validation import cross_validate, run_folds
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import leaky_folds, make_folds

ONCE = ValidationSettings(repeats=1)
FEW_TREES = {"params": {"n_estimators": 20}}
# Between them, every step that can stand around a model. Any other model runs with its defaults.
SETTINGS = {
    "logistic": {"grid": {"C": [0.01, 1]}, "tune_threshold": True},
    "lda_rf": FEW_TREES,
    "rf": FEW_TREES,
    "extra_trees": FEW_TREES | {"select": "linear_svm", "oversample": "random"},
    "mlp": {"select": "linear_svm", "oversample": "smote"},
    "lstm": {"params": {"random_state": 0}},
}
DATA = cohort(35, features=35, effect=1, kind="counts")
FOLD = make_folds(DATA.sheet, ONCE, seed=1)[0]


def with_other_values(data):
    """In every test row but the first."""
    values = data.values.copy()
    values[FOLD.test[1:]] = np.random.default_rng(1).integers(0, 10**6, values[FOLD.test[1:]].shape)
    return replace(data, values=values)


def with_other_labels(data):
    labels = data.column("label")
    labels[FOLD.test] = np.where(labels[FOLD.test] == "a", "b", "a")
    return data.assign(label=labels)


def assert_same_fit(clean, altered, data):
    np.testing.assert_array_equal(probabilities_of(clean.model, data), probabilities_of(altered.model, data))
    pd.testing.assert_series_equal(clean.model.importances(), altered.model.importances())
    assert clean.predictions["p_b"][0] == pytest.approx(altered.predictions["p_b"][0], abs=1e-6)


@pytest.mark.parametrize("name", ["auto", "logistic"], ids=["own inner folds", "refitted"])
def test_the_threshold_for_90_specificity_comes_from_training_rows_alone(name):
    made, altered = learner(name, "counts"), with_other_labels(with_other_values(DATA))

    def cutoffs(fold):
        return [
            next(run_folds(made, data, [fold], cutoffs=True)).predictions["cutoff_b"]
            for data in (DATA, altered)
        ]

    pd.testing.assert_series_equal(*cutoffs(FOLD), check_exact=True)
    clean, leaked = cutoffs(FOLD._replace(train=np.arange(len(DATA))))
    assert abs(clean[0] - leaked[0]) > 0.01


def test_a_left_out_subject_has_no_say_in_its_own_threshold():
    folds = make_folds(DATA.sheet, ValidationSettings(scheme="loo"), seed=1)
    values = DATA.values.copy()
    values[folds[0].test] = np.random.default_rng(1).integers(0, 10**6, values.shape[1])
    clean, altered = (
        [
            result.model.cutoffs["b"]
            for result in run_folds(learner("logistic", "counts"), data, folds[:6], True)
        ]
        for data in (DATA, replace(DATA, values=values))
    )
    assert clean[0] == altered[0] and clean[1:] != altered[1:]


@pytest.mark.parametrize("classes", [["a", "b"], ["a"]], ids=["both classes", "controls alone"])
def test_recalibration_learns_from_the_labelled_samples_alone(classes, tmp_path):
    def files(data):
        _, samples, _, table, *_ = write_study(data, tmp_path / "files")
        return {"samples": str(samples), "table": str(table)}

    def fitted(data, local):
        labelled = np.isin(np.arange(len(data)), local) & np.isin(data.column("label"), classes)
        sheet = files(data.assign(label=np.where(labelled, data.column("label"), "")))
        recalibrate(tmp_path / "model", out=tmp_path / "new", **sheet)
        model = load_saved(tmp_path / "new").model
        return [*model.recalibration.offsets, model.cutoffs["b"]]

    config = {"kind": "counts", "models": ["logistic"], "analyses": {"main": {"positive": "b"}}}
    train(tmp_path, **files(cohort(30, features=35, effect=1, kind="counts", seed=1)), **config)
    altered, everyone = with_other_labels(with_other_values(DATA)), np.arange(len(DATA))
    assert fitted(DATA, FOLD.train) == pytest.approx(fitted(altered, FOLD.train), abs=1e-6)
    assert fitted(DATA, everyone) != pytest.approx(fitted(altered, everyone), abs=0.01)


def test_the_combination_with_clinical_columns_is_fitted_to_training_rows_alone():
    def first_prediction(data, fold):
        clinical = with_columns(data, age=np.arange(len(data)) % 7).sheet_columns
        return next(combined_predictions(learner("logistic", "counts"), data, clinical, [fold]))["p_b"][0]

    altered = with_other_labels(with_other_values(DATA))
    assert first_prediction(DATA, FOLD) == pytest.approx(first_prediction(altered, FOLD), abs=1e-6)


def fit_both(name, input_type, altered, fold, folder):
    made = learner_for(name, input_type, **SETTINGS.get(name, {}))
    cohorts = [as_kind(data, made.spec.kind, folder) for data in (DATA, altered)]
    return *(next(run_folds(made, data, [fold])) for data in cohorts), cohorts[0]


@pytest.mark.parametrize(("name", "input_type"), EVERY_MODEL)
def test_a_test_folds_values_and_labels_change_nothing_fitted(name, input_type, tmp_path):
    assert_same_fit(*fit_both(name, input_type, with_other_labels(with_other_values(DATA)), FOLD, tmp_path))


@pytest.mark.parametrize(("name", "input_type"), EVERY_MODEL)
def test_a_model_that_trained_on_the_test_labels_would_be_caught(name, input_type, tmp_path):
    leaking = FOLD._replace(train=np.arange(len(DATA)))
    fits = fit_both(name, input_type, with_other_labels(DATA), leaking, tmp_path)
    with pytest.raises(AssertionError):
        assert_same_fit(*fits)


@dataclass
class AlreadyFitted(Source):
    fitted: Preprocessor

    def transform(self, data):
        return self.fitted.transform(data)

    def names(self):
        return self.fitted.names()


@dataclass(frozen=True)
class PreprocessingEveryone(Learner):
    everyone: Dataset

    def preprocessor(self):
        fitted = super().preprocessor()
        fitted.fit_transform(self.everyone)
        return Preprocessor(AlreadyFitted(fitted))


def test_preprocessing_that_saw_the_test_values_would_be_caught():
    spec = learner("logistic", "counts").spec
    clean, altered = (
        next(run_folds(PreprocessingEveryone(spec, data), data, [FOLD]))
        for data in (DATA, with_other_values(DATA))
    )
    with pytest.raises(AssertionError):
        assert_same_fit(clean, altered, DATA)


@pytest.mark.parametrize(("model", "settings"), [("logistic", {}), ("lda_rf", FEW_TREES), ("auto", {})])
def test_subject_effects_alone_score_at_chance(model, settings):
    def auroc(split, seed):
        data = cohort(40, visits=4, features=150, subject_sd=2, kind="counts", seed=seed)
        table = cross_validate(learner(model, kind="counts", **settings), data, split(data.sheet, ONCE, seed))
        return Scorer(Outcome(["a", "b"], "b"), seed).values(table)["auroc"]

    assert np.mean([auroc(make_folds, seed) for seed in range(4)]) == pytest.approx(0.5, abs=0.12)
    assert auroc(leaky_folds, 0) > 0.9, "the cohort must be one that a leak would show in"
