from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohort, learner

from bloodmark.biomarkers.smallest_panel import MAX_FOLDS, smallest_panel
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import make_folds

OUTCOME, SPEC = Outcome(["a", "b"], "b"), learner("logistic").spec


def panel_of(data, held_out=None, **validation):
    folds = make_folds(data.sheet, ValidationSettings(**{"repeats": 1} | validation), 0)
    return smallest_panel(Cohort(data, held_out, folds, OUTCOME, 1, [], []), SPEC)


def auroc(predictions):
    return Scorer(OUTCOME, 1).values(predictions)["auroc"]


def test_a_few_planted_features_keep_the_score_in_a_later_cohort():
    panel = panel_of(cohort(100, features=500, effect=1.5), cohort(100, features=500, effect=1.5, seed=1))
    assert set(panel.members["feature"]) <= {f"f{column}" for column in range(5)}
    assert min(auroc(panel.predictions), auroc(panel.test_predictions)) > 0.93


def test_noise_scores_at_chance_though_the_panel_is_the_best_of_many():
    cohorts = [cohort(40, visits=2, features=1000, subject_sd=3, seed=seed) for seed in range(4)]
    assert np.mean([auroc(panel_of(data).predictions) for data in cohorts]) == pytest.approx(0.5, abs=0.12)


def test_a_folds_panel_does_not_depend_on_its_test_labels():
    data = cohort(effect=1)
    folds = make_folds(data.sheet, ValidationSettings(repeats=1), 0)[:1]
    swapped = data.sheet.copy()
    swapped.loc[folds[0].test, "label"] = swapped["label"][folds[0].test].map({"a": "b", "b": "a"})
    first, second = (
        smallest_panel(Cohort(own, None, folds, OUTCOME, 1, [], []), SPEC).predictions
        for own in (data, replace(data, sheet=swapped))
    )
    assert first["p_b"].tolist() == second["p_b"].tolist()


def test_leaving_one_out_is_pooled_and_tests_each_sample_once():
    panel = panel_of(cohort(30, visits=2, features=4), scheme="loso")
    assert len(panel.fold_sizes) == MAX_FOLDS
    assert sorted(panel.predictions["sample"]) == sorted(f"s{row}" for row in range(60))
