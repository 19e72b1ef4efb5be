import json

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, with_columns, write_study
from helpers import read_tsv
from in_process import section_text, split, validate

from bloodmark.biomarkers.steps import name_biomarkers
from bloodmark.differential.biomarkers import with_tests
from bloodmark.differential.section import show_differential
from bloodmark.differential.table import COLUMNS
from bloodmark.display.section import Section, kept_tables
from bloodmark.report.steps import gather_findings
from bloodmark.results import AnalysisResults
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study


def section(given, folder):
    with Section(folder / "differential", "differential", "main") as part:
        show_differential(AnalysisResults(**given), part)
    return section_text(part.folder)


def gathered(folder):
    with Section(folder / "check", "audit", "main") as part:
        part.keep("audit", pd.DataFrame({"check": ["subjects"], "level": "ok", "message": ""}))
    paths = {name: folder / f"{name}.tsv" for name in ("audit", "leaky", "biomarkers", "differential")}
    gather_findings([folder], **paths)
    return read_tsv(paths["differential"]), read_tsv(paths["biomarkers"])


def older_cases():
    """f0 to f4 follow the class, and f5 only age."""
    data = cohort(80, effect=2)
    age = np.random.default_rng(1).normal(50 + 12 * (data.design["label"] == "b"), 8).round()
    data.values[:, 5] += (age - 55) / 5
    return with_columns(data, age=age, height=[160 + n // 2 for n in range(80)])


def test_a_covariate_tied_to_the_label_is_shown_with_and_without(tmp_path):
    given = validate(older_cases(), tmp_path, ["logistic"]).given
    (tmp_path / "genes.json").write_text(json.dumps({"gene_of": {"f0": "ACTB"}}))
    name_biomarkers(tmp_path, **given)
    text = section(given | {"genes": tmp_path / "genes.json"}, tmp_path)
    assert "associated with 'age', so" in text and "with no covariates" in text
    tests, biomarkers = gathered(tmp_path)
    assert list(tests) == ["analysis", *COLUMNS] and tests["p"].is_monotonic_increasing
    tests, biomarkers = tests.set_index("feature"), biomarkers.set_index("feature")
    assert tests["name"][["f0", "f1"]].tolist() == ["ACTB", "f1"]
    assert tests["lost_with"].dropna().to_dict() == {"f5": "age"}
    shared = ["contrast", "log2_fold_change", "ci_low", "ci_high", "p", "fdr", "lost_with"]
    assert len(biomarkers) > 5 and biomarkers[shared].equals(tests.loc[biomarkers.index, shared])
    unadjusted = read_tsv(tmp_path / "differential/differential_with_and_without.tsv").drop(columns="name")

    section(split(older_cases(), tmp_path, adjust="age"), tmp_path)
    assert "adjusted for age" in kept_tables([tmp_path], "methods")["sentence"][0]
    fdr = gathered(tmp_path)[0].set_index("feature")["fdr"]
    assert fdr[[f"f{n}" for n in range(5)]].max() < 0.05 < fdr["f5"]
    assert read_tsv(tmp_path / "differential/differential_with_and_without.tsv").equals(unadjusted)


def test_a_confounded_batch_is_explained_and_no_volcano_is_drawn(tmp_path):
    text = section(split(cohort(20, effect=2).assign(batch=["x", "y"] * 10), tmp_path), tmp_path)
    assert "a vs b cannot be estimated: the classes are completely confounded with 'batch'." in text
    assert not (tmp_path / "differential/volcano.png").exists()
    counts = read_tsv(tmp_path / "differential/differential_covariates.tsv").iloc[0]
    assert counts["without"] >= 4 and np.isnan(counts["with"])


def test_too_few_counts_leave_an_empty_table_and_a_reason(tmp_path):
    data = cohort(20, kind="counts")
    data.values[:] = data.values % 4
    assert "no feature is left after edgeR's filter" in section(split(data, tmp_path), tmp_path)
    tests, biomarkers = gathered(tmp_path)
    assert tests.empty and biomarkers.empty and "fdr" in tests and "fdr" in biomarkers


def test_a_biomarker_gets_its_molecules_clearest_test_in_its_own_analysis():
    tests = pd.DataFrame(
        {"analysis": ["one", "one", "two"], "feature": "miR-1", "contrast": ["b vs a", "c vs a", "y vs x"]}
        | {"p": [0.2, 0.01, 0.001], "log2_fold_change": [1, 2, 3]}
    ).reindex(columns=["analysis", *COLUMNS])
    biomarkers = pd.DataFrame({"analysis": "one", "feature": ["ACGT", "TTTT"], "name": ["miR-1", ""]})
    joined = with_tests(biomarkers.assign(log2_fold_change=9, parent=""), tests)
    shown = ["tested_as", "contrast", "log2_fold_change", "unadjusted_log2_fold_change"]
    assert joined.loc[0, shown].tolist() == ["miR-1", "c vs a", 2, 9]
    assert joined.loc[1, shown[:3]].isna().all()
    both = pd.DataFrame({"analysis": "one", "feature": "ACGT", "name": "", "parent": ["", "ACGT"]})
    joined = with_tests(both.assign(log2_fold_change=9), tests.assign(feature="ACGT"))
    assert joined["log2_fold_change"].tolist() == [2, 9], "an unnamed molecule, and its commonest form alone"
    assert joined["p"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("column", "message"),
    [("agee", "'age'"), ("label", "Remove it from `adjust`"), ("weight", "'heavy' is not a number")],
)
def test_a_column_that_cannot_be_adjusted_for_is_refused_before_any_work(tmp_path, column, message):
    write_study(with_columns(older_cases(), weight=["heavy", *range(79)]), tmp_path)
    config = {"samples": tmp_path / "samples.tsv", "table": tmp_path / "table.tsv", "kind": "analytes"}
    study = load_study(StudyConfig.model_validate(config | {"analyses": {"main": {"adjust": [column]}}}))
    assert message in study.label_error
