import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from audit_cohorts import dataset
from bloodmark.audit.checks.baselines import MAJORITY, check_baselines
from bloodmark.audit.checks.calibration import calibrate, check_calibration
from bloodmark.evaluation.audit.comparisons import difference_table
from bloodmark.audit.factors import Factor
from bloodmark.audit.checks.grouped_score import joint_groups
from bloodmark.audit.checks.learning_curve import some_subjects
from bloodmark.audit.checks.predictive_values import check_predictive_values, predictive_values
from bloodmark.validation.metrics import paired_difference, score_with_intervals
from bloodmark.validation.cohort import divide

CLASSES = ["a", "b"]
RISK = np.random.default_rng(0).random(400)
LABELS = np.where(np.random.default_rng(1).random(400) < RISK, "a", "b")


def predictions(stated):
    columns = {
        "repeat": 1,
        "group": np.arange(400),
        "label": LABELS,
        "predicted": np.where(stated > 0.5, "a", "b"),
    }
    return pd.DataFrame(columns | {"p_a": stated, "p_b": 1 - stated})


def test_calibration_agrees_with_scikit_learn_and_flags_overconfidence():
    found = calibrate(predictions(RISK), CLASSES, "a", 1)
    observed, stated = calibration_curve(LABELS == "a", RISK)
    assert found.curve[["observed", "probability"]].to_numpy() == pytest.approx(np.c_[observed, stated])
    assert found.brier == pytest.approx(brier_score_loss(LABELS == "a", RISK))
    assert check_calibration({"m": found}).level == "ok"
    both = check_calibration({"sound": found, "rash": calibrate(predictions(RISK.round()), CLASSES, "a", 1)})
    assert both.level == "caution" and "rash" in both.message and "sound" not in both.message


def test_a_model_must_beat_each_baseline_that_beats_chance():
    def finding(age_low, lead_low):
        scores = pd.DataFrame(
            {"auroc": [0.8, 0.75, 0.5], "ci_low": [0.7, age_low, np.nan]}, index=["m", "age alone", MAJORITY]
        )
        differences = pd.DataFrame({"first": ["m"], "second": ["age alone"], "ci_low": [lead_low]})
        return check_baselines(["m"], scores, differences)

    assert finding(0.6, -0.1)[1:] == (
        "caution",
        "By AUROC, m (0.80) is not clearly better than age alone (0.75).",
    )
    assert finding(0.6, 0.01).level == finding(0.4, -0.1).level == "ok"


def test_only_cross_validation_widens_an_interval():
    tested, validated = (
        score_with_intervals(table, CLASSES, "a", 1).set_index("metric").loc["sensitivity"]
        for table in (predictions(RISK), predictions(RISK).assign(fold=np.arange(400) % 5))
    )
    assert validated["value"] == tested["value"]
    widths = [row["ci_high"] - row["ci_low"] for row in (validated, tested)]
    assert widths[0] / widths[1] == pytest.approx(1.25, abs=0.1)


def test_predictive_values_by_hand():
    scores = pd.DataFrame(
        [("sensitivity[a]", 0.9, 0.8, 1), ("specificity[a]", 0.9, 0.8, 1)],
        columns=["metric", "value", "ci_low", "ci_high"],
    )
    # Of 1,000 people, 9 of 10 patients and 99 of 990 others test positive.
    at = predictive_values(scores, "a", [0.01]).iloc[0]
    assert list(at[["ppv", "ppv_low", "ppv_high", "npv"]]) == pytest.approx([9 / 108, 8 / 206, 1, 891 / 892])
    assert check_predictive_values("m", scores, "a", 0.01).level == "caution"
    assert check_predictive_values("m", scores, "a", 0.4).level == "ok"


def test_differences_are_paired():
    one, other = predictions(RISK), predictions(np.roll(RISK, 1) / 2 + RISK / 2)
    cohort = divide(dataset("analytes", np.zeros((400, 1)), label=LABELS), "a", [])
    table = difference_table(
        pd.concat([one.assign(model="x"), other.assign(model="y")]), [("x", "y")], cohort, 1
    )
    assert list(table.iloc[0, 2:]) == pytest.approx(paired_difference(one, other, CLASSES, "a", 1))
    assert table["ci_low"][0] > 0


def test_smaller_training_sets_are_nested_whole_subjects_of_every_class():
    rows, groups, labels = np.arange(10, 90), np.arange(90) // 2, np.repeat(["a", "b"], [74, 16])
    quarter, half = (some_subjects(rows, labels, groups, share, 1) for share in (0.25, 0.5))
    assert set(quarter) < set(half) < set(rows)
    assert pd.crosstab(groups[quarter], labels[quarter]).sum().tolist() == [16, 6]


def test_lanes_that_share_a_subject_or_a_sample_stay_together():
    lanes = Factor("lane", "technical", pd.Series(["1", "2", "2", "3;4", "4", None, "5"]))
    groups = joint_groups(lanes, pd.DataFrame({"group": list("aabcdef")}))
    assert pd.factorize(groups)[0].tolist() == [0, 0, 0, 1, 1, 2, 3]
