from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohort, with_columns, write_study
from helpers import QUICK, bloodmark, read_tsv
from in_process import section_text, validate
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

from bloodmark.display.section import Section
from bloodmark.external.sections import show_studies
from bloodmark.model_file.steps import hold_out_studies
from bloodmark.results import AnalysisResults
from bloodmark.validation.held_out import study_splits
from bloodmark.validation.steps import score


def test_a_subject_of_two_studies_never_trains_the_model_that_scores_them():
    studies = ["x"] * 20 + ["y"] * 20 + ["tiny"] * 2 + ["", "x;y"]
    data = with_columns(cohort(44), study=studies)
    data = data.assign(group=data.design["group"].replace("p20", "p0"))
    splits = study_splits(data)
    assert splits.folds["x"].test.tolist() == list(range(20))
    assert splits.folds["x"].train.tolist() == list(range(21, 42))
    assert splits.folds["y"].train.tolist() == [*range(1, 20), 40, 41]
    assert (list(splits.refused), splits.unassigned) == (["tiny"], ["s42", "s43"])


def test_studies_that_each_hold_one_class_are_explained_and_not_scored(tmp_path):
    run = validate(with_columns(cohort(20), study=["x", "y"] * 10), tmp_path, ["logistic"])
    given = run.given
    hold_out_studies(given["matrix"], given["design"], tmp_path / "held", given["specs"][0])
    score(
        given["matrix"],
        given["design"],
        given["records"],
        tmp_path / "scores",
        ["logistic"],
        given["owners"],
        studies=[tmp_path / "held"],
    )
    results = AnalysisResults(**given, scores=tmp_path / "scores")
    with Section(tmp_path / "part", "studies") as part:
        show_studies(results, part)
    assert results.scored("study_metrics").empty
    assert "fewer than 3 subjects of 'a': study 'x'" in section_text(tmp_path / "part")


@pytest.mark.slow
def test_a_run_holds_out_each_study_by_default(tmp_path):
    data, study = cohort(90, features=10, effect=1.2), np.repeat(["<b>x", "y", "=z"], 30)
    data = with_columns(replace(data, values=data.values + 2 * (study == "y")[:, None]), site=study)
    settings = ("--set", "columns.study=site", "--set", "analyses.main.brief=true", "--models", "logistic")
    said = bloodmark(
        "run", *write_study(data, tmp_path), *QUICK, *settings, "--cores", 1, "--out", tmp_path / "out"
    ).stdout
    assert "With each study held out in turn, the random-effects AUROC was" in said
    assert "Caution: The calls did not transfer to study 'y'" in said and "The threshold has shifted" in said

    metrics = read_tsv(tmp_path / "out/study_metrics.tsv")
    assert list(metrics) == ["analysis", "model", "study", "metric", "value", "ci_low", "ci_high"]
    values = metrics.set_index(["study", "metric"])["value"]
    for name, own in read_tsv(tmp_path / "out/study_predictions.tsv").groupby("study"):
        truth = own["label"] == "a"
        assert len(own) == 30
        assert values[name, "auroc"] == pytest.approx(roc_auc_score(truth, own["p_a"]), abs=1e-6)
        assert values[name, "brier"] == pytest.approx(brier_score_loss(truth, own["p_a"]), abs=1e-6)
        assert values[name, "balanced_accuracy"] == pytest.approx(
            balanced_accuracy_score(own["label"], own["predicted"])
        )
    assert read_tsv(tmp_path / "out/tables/main.study_summary.tsv")["studies"].item() == 3
    assert (tmp_path / "out/figures/main.study_forest.png").exists()
    page = (tmp_path / "out/report.html").read_text()
    assert "Study &lt;b&gt;x" in page and "<b>x" not in page

    pooled = set(read_tsv(tmp_path / "out/metrics.tsv").dropna()["metric"])
    assert {"sensitivity_at_90_specificity", "brier", "calibration_slope"} < pooled
    assert list(read_tsv(tmp_path / "out/predictions.tsv"))[-2:] == ["p_a", "p_b"]
    checklist = read_tsv(tmp_path / "out/tables/main.tripod_ai.tsv").set_index("item")
    assert len(checklist) == 52 and checklist.loc["17", "status"] == "authors only"
    assert "random-effects AUROC" in checklist.loc["23b", "this run"]
