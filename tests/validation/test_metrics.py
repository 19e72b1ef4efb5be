import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome

SCORER = Scorer(Outcome(["a", "b"], "a"), seed=1)


def predictions(classes, size, seed, signal=1.0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % len(classes)
    # Whole numbers, so that there are ties.
    weights = rng.integers(1, 5, (size, len(classes))) + signal * np.eye(len(classes))[truth]
    table = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), columns=[f"p_{c}" for c in classes])
    names = np.array(classes)
    return table.assign(
        repeat=1, group=np.arange(size).astype(str), label=names[truth], predicted=names[weights.argmax(1)]
    )


@given(st.integers(6, 60), st.integers(0, 1000))
def test_two_class_scores_equal_scikit_learns(size, seed):
    table = predictions(["a", "b"], size, seed)
    truth, called = table["label"] == "a", table["predicted"] == "a"
    expected = {
        "auroc": metrics.roc_auc_score(truth, table["p_a"]),
        "auprc": metrics.average_precision_score(truth, table["p_a"]),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "accuracy": metrics.accuracy_score(truth, called),
        "sensitivity": metrics.recall_score(truth, called),
        "specificity": metrics.recall_score(~truth, ~called),
        "precision": metrics.precision_score(truth, called, zero_division=0),
        "f1": metrics.f1_score(truth, called),
    }
    ours = SCORER.values(table)
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_three_class_scores_are_macro_averages():
    table = predictions(["a", "b", "c"], 50, 1)
    ours = Scorer(Outcome(["a", "b", "c"]), seed=1).values(table)
    probabilities = table[["p_a", "p_b", "p_c"]]
    assert ours["auroc"] == pytest.approx(
        metrics.roc_auc_score(table["label"], probabilities, multi_class="ovr")
    )
    assert ours["f1"] == pytest.approx(metrics.f1_score(table["label"], table["predicted"], average="macro"))
    assert ours["sensitivity[c]"] == pytest.approx((table["predicted"][table["label"] == "c"] == "c").mean())


def test_more_samples_of_the_same_subjects_do_not_narrow_the_interval():
    table = predictions(["a", "b"], 30, 2)
    once, often = (SCORER.intervals(t) for t in (table, pd.concat([table] * 10)))
    pd.testing.assert_frame_equal(once, often)


def test_a_perfect_score_in_few_subjects_is_still_uncertain():
    table = SCORER.intervals(predictions(["a", "b"], 12, 3, signal=50)).set_index("metric")
    assert table.loc["auroc", "value"] == 1
    assert table.loc["auroc", "ci_low"] < 0.8
    assert table.loc["sensitivity", "ci_low"] == pytest.approx(0.61, abs=0.01)  # Wilson, 6 of 6


def test_paired_difference():
    strong, weak = predictions(["a", "b"], 80, 4, signal=3), predictions(["a", "b"], 80, 4, signal=0)
    difference, low, high = SCORER.difference(strong, weak)
    assert 0 < low < difference < high
    assert SCORER.difference(weak, weak) == (0, 0, 0)


def test_one_class_alone_gets_no_score_that_needs_both():
    table = predictions(["a", "b"], 20, 1).query("label == 'a'")
    values = SCORER.intervals(table).set_index("metric")["value"]
    assert values[["auroc", "auprc", "precision", "f1", "specificity"]].isna().all()
    assert values["sensitivity"] == (table["predicted"] == "a").mean()
