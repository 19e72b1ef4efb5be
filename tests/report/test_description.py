import json
from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohort, with_columns
from helpers import read_tsv
from in_process import split
from scipy import stats
from sklearn.decomposition import PCA

from bloodmark.display.pca import project
from bloodmark.display.section import Section
from bloodmark.report.cohort import show_cohort
from bloodmark.report.structure import show_structure
from bloodmark.results import AnalysisResults


def test_the_cohort_table_counts_each_subject_once(tmp_path):
    data = cohort(20, visits=3, classes=("control", "MS"))
    person = np.arange(60) // 3
    age, female = 30 + np.arange(20) + 15 * (np.arange(20) % 2), np.arange(20) % 4 > 0
    data = with_columns(data, age=age[person], sex=np.where(female[person], "F", "m"), tube=data.samples)
    with Section(tmp_path, "") as section:
        show_cohort(AnalysisResults(**split(data, tmp_path)), section)
    tests = read_tsv(tmp_path / "cohort_tests.tsv").set_index("characteristic")["p"]
    expected = {
        "age": stats.ttest_ind(age[1::2], age[::2], equal_var=False).pvalue,
        "sex": stats.chi2_contingency([[10, 0], [5, 5]]).pvalue,
    }
    assert tests.to_dict() == pytest.approx(expected, rel=1e-5)
    assert read_tsv(tmp_path / "cohort.tsv").to_numpy().tolist() == [
        ["MS", 10, 30, "55 ± 6.06 ***", "F: 10 *"],
        ["control", 10, 30, "39 ± 6.06", "F: 5, m: 5"],
    ]


def test_components_are_those_of_the_training_rows():
    matrix = np.random.default_rng(0).normal(size=(30, 8)) * 2.0 ** np.arange(8)
    ours, peer = project("", matrix, np.arange(30) < 20), PCA(3).fit(matrix[:20])
    np.testing.assert_allclose(abs(ours.scores), abs(peer.transform(matrix)), atol=1e-6)
    np.testing.assert_allclose(ours.shares, peer.explained_variance_ratio_)


def test_figures_show_what_batch_correction_did(tmp_path):
    data = cohort(16, visits=2, features=200, subject_sd=2, classes=("$x$ <b>", "_é"), kind="microarray")
    batch = np.tile(["one", "two"], 16)
    shift = 6 * np.random.default_rng(1).normal(size=200)
    sheet = data.sheet.assign(
        batch=batch, Age=[str(n // 2) for n in range(32)], gender=list("FFMM") * 7 + [""] * 4
    )
    sheet.loc[28:, "split"] = "test"
    data = replace(data, values=(data.values + (batch == "one")[:, None] * shift) / 4, sheet=sheet)
    with Section(tmp_path, "") as section:
        show_structure(AnalysisResults(**split(data, tmp_path, preprocess={"combat": True})), section)
    blocks = json.loads((tmp_path / "section.json").read_text())["blocks"]
    figures = {block["file"]: block["caption"] for block in blocks if block["type"] == "figure"}
    assert list(figures) == ["pca", "class_centroids", "replicate_clustering"]
    # The shifted batch's samples are closest to each other.
    assert "16 of 32 before correction and 32 of 32 after correction" in figures["replicate_clustering"]
    explained = read_tsv(tmp_path / "pca_explained.tsv").set_index(["variable", "stage"])["PC1"]
    assert list(explained.index.unique("variable")) == ["class", "batch", "age", "sex"]
    assert explained["batch", "before correction"] > 0.9 and explained["batch", "after correction"] < 0.1
