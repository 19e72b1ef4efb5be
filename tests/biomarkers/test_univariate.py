import subprocess

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort
from helpers import read_tsv, require
from hypothesis import given
from hypothesis import strategies as st
from in_process import section_text, split

from bloodmark.biomarkers.univariate import holm, show_univariate, univariate_tests
from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults

IN_R = """
t <- read.csv(file("stdin")); a <- t$label == "a"
p <- suppressWarnings(sapply(t[-1], function(x) wilcox.test(x[a], x[!a])$p.value))
write.csv(cbind(p, p_holm = p.adjust(p, "holm"), mad_a = sapply(t[a, -1], mad, constant = 1, na.rm = TRUE)))
"""


def test_the_tests_equal_rs_with_ties_and_gaps():
    require("Rscript")
    labels = pd.Index(["a"] * 7 + ["b"] * 8, name="label")
    values = np.random.default_rng(0).normal(size=(15, 6)) + 2 * np.outer(labels == "a", [1, 1, 1, 0, 0, 0])
    values[:, [1, 4]] = values[:, [1, 4]].round()
    values[[0, 9], 2] = np.nan
    table = pd.DataFrame(values, labels, list("uvwxyz"))
    printed = subprocess.run(
        ["Rscript", "-e", IN_R], input=table.to_csv(), capture_output=True, text=True, check=True
    )
    expected = np.loadtxt(printed.stdout.splitlines(), delimiter=",", skiprows=1, usecols=[1, 2, 3])
    ours = univariate_tests(table, "a").sort_values("feature")[["p", "p_holm", "mad_a"]]
    assert ours.to_numpy() == pytest.approx(expected)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm_lies_between_no_correction_and_bonferronis(p):
    adjusted = holm(np.array([*p, np.nan]))
    assert np.isnan(adjusted[-1])
    assert (p <= adjusted[:-1]).all() and (adjusted[:-1] <= np.minimum(1, len(p) * np.array(p))).all()


def test_three_classes_are_compared_in_pairs_and_empty_features_are_not_tested():
    table = pd.DataFrame({"varies": range(9), "flat": 1.0, "empty": np.nan}, list("aaabbbccc"))
    tests = univariate_tests(table, None).dropna(subset="p")
    assert tests[["feature", "class_a", "class_b"]].sum(axis=1).tolist() == [
        "variesab",
        "variesac",
        "variesbc",
    ]
    assert tests["p_holm"].tolist() == pytest.approx([0.3] * 3)


def test_visits_pass_for_evidence_only_when_asked_and_with_a_caution(tmp_path):
    noise = cohort(20, visits=15, features=40, subject_sd=2)
    for unit in ("subject", "sample"):
        with Section(tmp_path / unit, "univariate") as part:
            show_univariate(AnalysisResults(**split(noise, tmp_path, univariate={"unit": unit})), part)
    subjects, visits = (read_tsv(tmp_path / unit / "univariate.tsv") for unit in ("subject", "sample"))
    assert (set(subjects["n_a"]), set(visits["n_a"])) == ({10}, {150})
    assert (subjects["p"] < 0.05).mean() <= 0.15 < 0.4 < (visits["p"] < 0.05).mean()
    assert "Caution" in section_text(tmp_path / "sample")
    assert "Caution" not in section_text(tmp_path / "subject")
