import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve

from bloodmark.audit.checks.baselines import MAJORITY, judge_baselines
from bloodmark.audit.checks.calibration import calibrate, judge_calibration
from bloodmark.audit.checks.learning_curve import some_subjects
from bloodmark.audit.checks.predictive_values import judge_predictive_values, predictive_values
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import joined_by_level

OUTCOME = Outcome(["a", "b"], "a")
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
    found = calibrate(predictions(RISK), OUTCOME, 1)
    observed, stated = calibration_curve(LABELS == "a", RISK)
    assert found.curve[["observed", "probability"]].to_numpy() == pytest.approx(np.c_[observed, stated])
    assert judge_calibration({"m": found})[0] == "ok"
    level, message = judge_calibration(
        {"sound": found, "rash": calibrate(predictions(RISK.round()), OUTCOME, 1)}
    )
    assert level == "caution" and "rash" in message and "sound" not in message


def test_a_model_must_beat_each_baseline_that_beats_chance():
    def finding(age_low, lead_low):
        scores = pd.DataFrame(
            {"auroc": [0.8, 0.75, 0.5], "ci_low": [0.7, age_low, np.nan]}, index=["m", "age alone", MAJORITY]
        )
        differences = pd.DataFrame({"first": ["m"], "second": ["age alone"], "ci_low": [lead_low]})
        return judge_baselines(["m"], scores, differences)

    assert finding(0.6, -0.1) == (
        "caution",
        "By AUROC, m (0.80) is not clearly better than age alone (0.75).",
    )
    assert finding(0.6, 0.01)[0] == finding(0.4, -0.1)[0] == "ok"


def test_only_cross_validation_widens_an_interval():
    tested, validated = (
        Scorer(OUTCOME, 1, cross_validated)
        .intervals(predictions(RISK))
        .set_index("metric")
        .loc["sensitivity"]
        for cross_validated in (False, True)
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
    assert judge_predictive_values("m", scores, "a", 0.01)[0] == "caution"
    assert judge_predictive_values("m", scores, "a", 0.4)[0] == "ok"


def test_differences_are_paired():
    one, other = predictions(RISK), predictions(np.roll(RISK, 1) / 2 + RISK / 2)
    scorer = Scorer(OUTCOME, 1)
    table = scorer.differences({"x": one, "y": other}, [("x", "y")])
    assert list(table.iloc[0, 2:]) == pytest.approx(scorer.difference(one, other))
    assert table["ci_low"][0] > 0


def test_smaller_training_sets_are_nested_whole_subjects_of_every_class():
    rows, groups, labels = np.arange(10, 90), np.arange(90) // 2, np.repeat(["a", "b"], [74, 16])
    quarter, half = (some_subjects(rows, labels, groups, share, 1) for share in (0.25, 0.5))
    assert set(quarter) < set(half) < set(rows)
    assert pd.crosstab(groups[quarter], labels[quarter]).sum().tolist() == [16, 6]


def test_lanes_that_share_a_subject_or_a_sample_stay_together():
    lanes = pd.Series(["1", "2", "2", "3;4", "4", None, "5"])
    groups = joined_by_level(np.array([0, 0, 1, 2, 3, 4, 5]), lanes)
    assert pd.factorize(groups)[0].tolist() == [0, 0, 0, 1, 1, 2, 3]
