"""Public cohorts of two studies, each trained on one and applied to the other."""

import pandas as pd
import pytest
from helpers import read_tsv
from saved_models import train
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

import check_recalibration
from bloodmark.model_file.steps import hold_out_studies
from bloodmark.prediction import predict
from bloodmark.validation.cross_validation import fit_tuned
from bloodmark.validation.fold_loop import all_rows

# The last is of survival, and here its label says who died.
COHORTS = check_recalibration.COHORTS | {"dlbcl_survival_2studies": "microarray"}


def sklearn_scores(predictions, classes):
    labels, stated = predictions["label"], predictions[[f"p_{label}" for label in classes]].to_numpy()
    return {
        "auroc": roc_auc_score(labels, stated[:, 1] if len(classes) == 2 else stated, multi_class="ovr"),
        "balanced_accuracy": balanced_accuracy_score(labels, predictions["predicted"]),
        "brier": brier_score_loss(labels, stated, labels=classes),
    }


def held_out(source, kind, folder):
    """The workflow's own step. Returns the learner and the cohort too."""
    learner, matrix, design = check_recalibration.load(source, kind, "auto")
    matrix.save(folder / "matrix")
    design.save(folder / "design")
    hold_out_studies(folder / "matrix", folder / "design", folder / "held", learner.spec)
    return pd.read_parquet(folder / "held/predictions.parquet"), learner, design.cohort(matrix)


def test_a_held_out_study_gets_the_predictions_of_a_run_without_it(data, tmp_path):
    source = data / "cohorts/ibd_stool_metabolites_2studies"
    held = held_out(source, "analytes", tmp_path)[0].query("study == 'Boston'")
    sheet, table = read_tsv(source / "samples.tsv"), source / "matrix.tsv.gz"
    for study, own in sheet.groupby("study"):
        own.to_csv(tmp_path / f"{study}.tsv", sep="\t", index=False)
    train(tmp_path / "alone", samples=str(tmp_path / "Netherlands.tsv"), table=str(table), kind="analytes")
    apart = predict(tmp_path / "alone/model", tmp_path / "Boston.tsv", table).table
    pd.testing.assert_frame_equal(
        held[apart.columns].reset_index(drop=True), apart, check_dtype=False, atol=1e-5
    )


def test_held_out_studies_equal_separate_fits_and_gain_from_20_local_samples(data, tmp_path):
    """One test, since both claims need the same costly fits."""
    trials = []
    for name, kind in COHORTS.items():
        source = data / "cohorts" / name
        held, learner, cohort = held_out(source, kind, tmp_path / name)
        rows = cohort.data
        studies = read_tsv(source / "samples.tsv").set_index("sample")["study"][rows.samples].to_numpy()
        assert set(held["study"]) == set(studies)
        for study, own in held.groupby("study"):
            model = fit_tuned(all_rows(learner, rows.take((studies != study).nonzero()[0])))
            apart = model.predict(rows.take((studies == study).nonzero()[0]))
            assert own["sample"].tolist() == apart["sample"].tolist()
            ours, theirs = cohort.test_scorer.values(own), sklearn_scores(apart, model.outcome.classes)
            assert {metric: ours[metric] for metric in theirs} == pytest.approx(theirs, abs=1e-6), study
            if name in check_recalibration.COHORTS:
                trials += check_recalibration.trials(model, None, apart, draws=20)
    means = pd.DataFrame(trials).mean()
    assert means["balanced_accuracy after"] > means["balanced_accuracy before"]
    assert means["brier after"] < means["brier before"]
