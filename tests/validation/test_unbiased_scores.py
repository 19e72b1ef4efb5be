"""Scores and calls that the make-up of the folds, or of the cohort, could distort."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, learner, probabilities_of
from in_process import validate
from sklearn.metrics import roc_auc_score
from table_files import read

from bloodmark.audit.audit import Audit
from bloodmark.audit.checks.grouped_score import factors_to_hold_out, grouped_scores
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.cross_validation import fit_model
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import make_folds
from check_null_schemes import null_auroc


def run_of(folder, scratch, **settings):
    ids = pd.read_csv(folder / "samples.csv")["sample"].tolist()
    return validate(
        read(folder / "table.csv", "analytes", ids), scratch, ["auto"], folder / "samples.csv", **settings
    )


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_leaving_one_out_trains_every_model_on_the_same_class_sizes(classes):
    data = cohort(19, visits=2, classes=tuple(classes))
    folds = make_folds(data.design, ValidationSettings(scheme="loo"), seed=1)
    sizes = {tuple(np.unique(data.column("label")[fold.train], return_counts=True)[1]) for fold in folds}
    assert sizes == {tuple(np.unique(data.column("label"), return_counts=True)[1] - 2)}


def test_counterweights_lift_the_pooled_auroc_of_null_cohorts(monkeypatch):
    """A few cohorts can show only this paired difference. check_null_schemes.py measures the mean itself."""
    balanced = np.array([null_auroc("auto", "loo", seed, most=20)["value"] for seed in range(6)])
    monkeypatch.setattr("bloodmark.validation.splits.counterweights", lambda *_: [])
    plain = np.array([null_auroc("auto", "loo", seed, most=20)["value"] for seed in range(6)])
    assert (balanced - plain).mean() > 0.03


@pytest.mark.parametrize("seed", range(5))
def test_the_auroc_within_folds_is_that_of_their_pairs(seed):
    rng = np.random.default_rng(seed)
    fold, risk = rng.integers(4, size=60), rng.random(60).round(1)
    case = (rng.random(60) < 0.5) | (fold == 0)
    labels = np.where(case, "b", "a")
    table = pd.DataFrame({"fold": fold, "label": labels, "predicted": labels, "p_a": 1 - risk, "p_b": risk})
    scorer = Scorer(Outcome(["a", "b"], "b"), 1, within_folds=True)
    mixed = [fold == number for number in (1, 2, 3)]
    areas = [roc_auc_score(case[rows], risk[rows]) for rows in mixed]
    expected = np.average(areas, weights=[case[rows].sum() * (~case[rows]).sum() for rows in mixed])
    assert scorer.values(table.assign(repeat=1, group=range(60)))["auroc"] == pytest.approx(expected)


def test_sites_with_different_shares_of_cases_keep_their_signal(data, tmp_path):
    run = run_of(data.parent / "faults/uneven_sites", tmp_path, validation={"scheme": "lobo"})
    assert run.scores()["auroc"] == pytest.approx(0.71, abs=0.03)
    audit = Audit(**run.given)
    by_site = grouped_scores(audit.learners, audit.cohort, factors_to_hold_out(audit.sheet_tests))
    assert by_site.set_index("metric")["value"]["auroc"] == pytest.approx(0.71, abs=0.03)


def test_a_rare_class_is_called(data, tmp_path):
    scores = run_of(data.parent / "faults/rare_class", tmp_path, validation={}).scores()
    assert min(scores["sensitivity"], scores["specificity"]) > 0.55


@pytest.mark.parametrize("model", ["auto", "rf", "extra_trees"])
def test_calls_are_balanced_while_probabilities_keep_the_cohorts_shares(model):
    training, new = (cohort(size, effect=0.9, seed=size) for size in (300, 1000))
    common = training.column("label") == "a"
    fitted = fit_model(learner(model), training.take(np.flatnonzero(common | (np.arange(300) < 40))))
    scores = Scorer(fitted.outcome, 1).values(fitted.predict(new, repeat=1))
    assert min(scores["sensitivity"], scores["specificity"]) > 0.55
    assert probabilities_of(fitted, new)[new.column("label") == "a", 1].mean() < 0.15
