"""The papers' models on real cohorts, and the papers' configs."""

import pytest
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv
from in_process import validate, validate_table

from bloodmark.biomarkers.elimination import accuracy_by_size
from bloodmark.paths import ROOT
from bloodmark.settings.loading import gather, validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study
from bloodmark.validation.learner import Learner

SMALL_RFE = {
    "model": "svm_rfe",
    "params": {"inner_folds": 2, "halve_above": 15, "max_features": 15, "max_rows": 300},
}


def aurocs(run):
    return [run.cohort.scorer.values(records.predictions)["auroc"] for records in run.folds]


@pytest.mark.slow
def test_ibd_keeps_its_pinned_scores(data, tmp_path):
    """A regression pin, not evidence of accuracy: the defaults were tuned on this cohort.

    The bars are the plain script's scores.
    """
    source = data / "tables/mirna_ibd_germany"
    logistic, mlp = aurocs(validate_table(source, "counts", tmp_path, ["logistic", "mlp"], validation={}))
    assert logistic >= 0.79
    assert mlp >= 0.77


@pytest.mark.parametrize("name", ["mirna_als_gse168714", "mirna_ms_fingolimod"])
def test_selection_and_smote_find_no_signal_where_there_is_none(data, tmp_path, name):
    model = {"model": "mlp", "select": "linear_svm", "oversample": "smote"}
    assert aurocs(validate_table(data / "tables" / name, "counts", tmp_path, [model]))[0] < 0.68


@pytest.mark.parametrize(
    ("name", "settings", "subjects", "least"),
    [
        ("analytes_covid_wuhan", {"merge_by": "days_from_admission", "merge_width": 1}, 375, 0.85),
        ("analytes_covid_wuhan", {}, 375, 0.7),  # each report holds only a few of the day's tests
        ("repeated_parkinson_voice", {}, 32, 0.6),
    ],
)
def test_repeated_measurements_are_grouped_by_subject(data, tmp_path, name, settings, subjects, least):
    """The bars are regression pins."""
    run = validate_table(data / "tables" / name, "analytes", tmp_path, [SMALL_RFE], **settings)
    assert run.folds[0].predictions.groupby("subject")["fold"].nunique().tolist() == [1] * subjects
    assert aurocs(run)[0] > least


def test_the_curve_is_the_accuracy_of_each_folds_own_model(tmp_path):
    one_feature = {"model": "svm_rfe", "params": {"max_features": 1, "inner_folds": 2}}
    run = validate(
        cohort(30, visits=2, features=8, effect=0.7, classes=("a", "b", "c")), tmp_path, [one_feature]
    )
    (records,) = run.folds
    curve = accuracy_by_size(Learner(run.results.specs[0]), run.cohort, records)
    assert curve["accuracy"].tolist() == [records.predictions.eval("label == predicted").mean()]


def simulated(name, folder):
    return load_study(
        validated(StudyConfig, gather([ROOT / f"config/papers/{name}_simulated.yaml"], {}, folder))
    )


def test_the_simulated_patients_have_the_papers_shape(tmp_path):
    cohorts = simulated("analytes_svm_rfe", tmp_path).rows
    sizes = {name: [row["split"] for row in rows].count("train") for name, rows in cohorts.items()}
    assert [sizes[name] for name in ("all_patients", "als_progression", "lmnd_progression")] == [
        692,
        408,
        284,
    ]
    assert sizes["first_year"] < sizes["high_score"] < 200
    assert len({row["subject"] for row in cohorts["all_patients"]}) == 55 + 11
    assert {row["label"] for row in cohorts["als_progression"]} == {"fast", "slow"}


def test_the_simulated_children_get_all_the_papers_models(tmp_path):
    study = simulated("mirna_counts_mlp", tmp_path)
    assert len(study.rows["main"]) == 47
    models = {model.name: model for model in study.analyses["main"].models}
    assert set(models) == {"mlp_smote", "mlp_random", "mlp", "rf", "extra_trees", "mlp_smote_expert"}
    assert len(models["mlp_smote_expert"].features) == 42


@pytest.mark.slow
def test_a_run_gives_the_curve_the_panels_and_the_tests(tmp_path):
    data = cohort(24, visits=2, features=8, effect=2, subject_sd=0.5)
    data.sheet.loc[40:, "split"] = "test"
    (tmp_path / "our {panel}.txt").write_text("f0\nf1\nf7\n")
    bloodmark(
        *("run", *write_study(data, tmp_path / "in"), "--models", "svm_rfe", "--out", "out", *QUICK),
        *("--set", "analyses.main.panel.expert_file=our {panel}.txt", "--set", "analyses.main.panel.top=5"),
        *("--", "--until", "work/sections/main/after_scores", "gather_findings"),
        cwd=tmp_path,
    )

    def table(name):
        return read_tsv(next(tmp_path.glob(f"out/work/sections/main/**/{name}.tsv")))

    planted = {f"f{column}" for column in range(5)}
    assert set(table("consensus")["feature"]) == set(table("univariate").head(5)["feature"]) == planted
    assert set(table("expert_overlap")["feature"]) == {"f0", "f1"}
    assert table("expert_scores")["model"].tolist() == ["svm_rfe_expert", "svm_rfe"]
    assert table("svm_rfe_panel")["feature"][0] in planted
    assert table("svm_rfe_accuracy_by_features")["folds_choosing"].sum() == 3
    biomarkers = read_tsv(tmp_path / "out/biomarkers.tsv")
    assert set(biomarkers.query("model == 'svm_rfe_expert'")["feature"]) == {"f0", "f1", "f7"}
