"""Null cohorts, pairs, gaps, and designs that cannot answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, with_columns
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import linregress

from bloodmark.differential.analysis import NothingToTest, differential_abundance
from bloodmark.differential.linear import moderated_tests
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.validation.outcome import Outcome
from check_differential import FEATURES, MAX_WITH_FINDINGS, naive, null_rates, planted_found, simulate


def analysed(data, adjust=(), **preprocess):
    outcome = Outcome(sorted(set(data.design["label"])), "b")
    return differential_abundance(data, outcome, PreprocessSettings(**preprocess), adjust)


@pytest.mark.parametrize(
    ("kind", "design"),
    [("counts", "repeated"), ("microarray", "confounded"), ("analytes", "partly_paired")],
)
def test_null_cohorts_have_no_more_small_p_values_than_chance_gives(kind, design):
    cohorts = [simulate(kind, design, seed) for seed in range(15)]
    with_findings, small_p = null_rates(cohorts)
    # So few cohorts show only a gross excess of findings. The script runs enough to hold them to the bar.
    assert with_findings <= 3 * MAX_WITH_FINDINGS
    assert 0.03 < small_p < 0.062
    if design != "partly_paired":
        assert null_rates([naive(data) for data in cohorts[:2]])[1] > 0.1


@pytest.mark.parametrize(
    ("subjects", "classes"),
    [
        (np.repeat(np.arange(40), [8] * 30 + [1] * 10), np.repeat([0, 1], [240, 10])),
        (np.r_[np.arange(16) // 2, 8:24], np.arange(32) % 2),
    ],
    ids=["one class has all the visits", "some subjects are in both classes"],
)
def test_the_far_tail_of_null_p_values_is_not_too_heavy(subjects, classes):
    rng, features = np.random.default_rng(0), 40 * FEATURES
    between = rng.uniform(0, 0.95, features)
    values = rng.normal(size=(subjects.max() + 1, features))[subjects] * np.sqrt(between)
    values += rng.normal(size=values.shape) * np.sqrt(1 - between)
    p = moderated_tests(values, np.eye(2)[classes], np.array([[1, -1]]), subjects).p
    assert 0.001 < (p < 0.005).mean() < 0.007


def test_pairs_find_as_many_changes_as_a_paired_t_test():
    ours, by_t_test = np.sum([planted_found("counts", seed) for seed in range(4)], axis=0)
    assert ours >= by_t_test > 30


def test_any_design_can_be_tested_such_as_a_slope():
    rng = np.random.default_rng(0)
    dose, values = rng.normal(size=20), rng.normal(size=(20, 3))
    design, unmoderated = np.column_stack([np.ones(20), dose]), np.zeros(3, bool)
    tests = moderated_tests(values, design, np.array([[0, 1]]), np.arange(20), comparable=unmoderated)
    expected = [linregress(dose, column) for column in values.T]
    assert tests.estimate[:, 0] == pytest.approx([line.slope for line in expected])
    assert tests.p[:, 0] == pytest.approx([line.pvalue for line in expected])


def test_patients_before_and_after_are_compared_in_pairs_and_with_controls():
    data = cohort(20, visits=2, subject_sd=5)
    labels = np.r_[["a", "b"] * 10, ["control"] * 20]
    data.values[labels == "b", :5] += 3
    table = analysed(data.assign(label=labels)).table.groupby("contrast").head(5)
    widths = (table["ci_high"] - table["ci_low"]).groupby(table["contrast"]).mean()
    assert (table.query("contrast == 'b vs a'")["fdr"] < 0.01).all()
    assert 3 * widths["b vs a"] < min(widths["b vs control"], widths["a vs control"])


def test_many_classes_are_each_compared_with_the_mean_of_the_others():
    data = cohort(36, classes=tuple("abcdef"), effect=1)
    table = analysed(data).table.set_index(["contrast", "feature"])
    means = pd.Series(data.values[:, 0]).groupby(data.design["label"]).mean()
    assert len(table.index.unique("contrast")) == 6
    assert table["log2_fold_change"]["f vs the rest", "f0"] == pytest.approx(means["f"] - means[:"e"].mean())


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"batch": ["x", "y"] * 6}, "completely confounded with 'batch'"),
        ({"u": range(12), "v": [n + n % 2 for n in range(12)]}, "with 'u' and 'v' together"),
        (
            {"score": [n if n % 2 else "" for n in range(12)]},
            "no sample of 'a' has a value for every covariate",
        ),
        ({"batch": [1, 1, *range(10, 20)]}, "as many terms as there are samples"),
    ],
)
def test_a_design_that_cannot_answer_gives_a_reason_and_no_number(columns, reason):
    table = analysed(with_columns(cohort(12, effect=3), **columns), list(columns)).table
    assert table["note"].str.contains(reason).all()
    assert table[["log2_fold_change", "ci_low", "p", "fdr"]].isna().all(axis=None)


def test_a_class_with_a_batch_to_itself_leaves_the_other_contrast():
    data = with_columns(cohort(30, classes=tuple("abc")), batch=["x", "x", "y"] * 10)
    assert analysed(data).table.groupby("contrast")["p"].count().to_dict() == {
        "a vs c": 0,
        "b vs a": 40,
        "b vs c": 0,
    }


def test_covariates_that_repeat_each_other_or_never_vary_change_nothing():
    days = [20200101 + n % 7 for n in range(30)]
    data = with_columns(cohort(30), day=days, hour=[24 * day for day in days], site=["x"] * 30)
    alone, together = analysed(data, ["day"]).table, analysed(data, ["DAY", "hour", "site"]).table
    assert together["p"].tolist() == pytest.approx(alone["p"].tolist())
    assert set(together["adjusted_for"]) == {"day, hour"}


def test_samples_without_a_covariate_are_left_out_but_not_those_without_a_batch():
    data = with_columns(cohort(30), age=["", "", *range(28)], batch=["", "x", "y"] * 10)
    found = analysed(data, ["age"])
    assert set(found.table["n_a"]) == {14}
    assert found.remarks == ["Left out for lack of 'age': 2 samples."]
    with pytest.raises(NothingToTest, match="lack of 'age': 30 samples"):
        analysed(with_columns(cohort(30), age=[""] * 30), ["age"])


def test_features_that_cannot_be_tested_say_why_and_do_not_count_towards_the_fdr():
    data = cohort(30, features=4, effect=1)
    data.values[:, 0], data.values[8:, 1] = 1, np.nan
    table = analysed(data).table
    assert table["note"].tolist() == [
        "the values do not vary",
        "too few subjects of a class have a value",
        "",
        "",
    ]
    assert table["fdr"].max() == table["p"].max() and table["fdr"].min() <= 2 * table["p"].min()


def test_only_logarithms_give_fold_changes():
    logs = cohort(40, features=20, effect=1)
    expected = analysed(logs).table["log2_fold_change"].tolist()
    assert expected[0] == pytest.approx(logs.values[1::2, 0].mean() - logs.values[::2, 0].mean(), abs=1e-5)
    for values in (logs.values + 15, 100 * 2**logs.values):
        assert analysed(replace(logs, values=values)).table["log2_fold_change"].tolist() == pytest.approx(
            expected, abs=1e-4
        )
    cycles = replace(logs, kind="ct", values=25 - logs.values)
    assert analysed(cycles).table["log2_fold_change"].tolist() == pytest.approx(expected, abs=1e-4)
    scores = analysed(replace(logs, values=50 * logs.values)).table
    assert scores["log2_fold_change"].isna().all()
    assert (scores["difference"] / 50).tolist() == pytest.approx(expected, abs=1e-4)


def test_combat_does_not_remove_the_batch_twice():
    data = with_columns(cohort(30), batch=["x", "y", "z"] * 10).assign(batch=["x", "y", "z"] * 10)
    assert analysed(data, combat=True).table.equals(analysed(data).table)


@settings(max_examples=40)
@given(
    st.sampled_from(["counts", "analytes"]),
    st.integers(0, 1000),
    st.integers(4, 14),
    st.sampled_from([1, 3, 25]),
    st.sampled_from([0, 0.2, 0.7]),
)
def test_any_small_untidy_cohort_gives_each_feature_a_sound_test_or_a_reason(
    kind, seed, size, features, gaps
):
    rng = np.random.default_rng(seed)
    data = with_columns(
        cohort(size, features=features, kind=kind, seed=seed), batch=rng.integers(2, size=size)
    )
    data.values[rng.random(data.values.shape) < gaps] = rng.choice([np.nan, 0])
    data.values[0] = rng.choice([np.nan, 0, 50])
    data = data.assign(group=rng.integers(size, size=size).astype(str))
    try:
        table = analysed(data).table
    except NothingToTest:
        assert kind == "counts"
        return
    assert (table["p"].isna() == (table["note"] != "")).all()
    made = table.dropna(subset="p")
    assert np.isfinite(made[["ci_low", "ci_high"]]).all(axis=None)
    assert ((made["ci_low"] * made["ci_high"] > 0) == (made["p"] < 0.05)).all()
    assert (made["p"] > 0).all()
