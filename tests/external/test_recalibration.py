import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, write_study
from helpers import read_tsv, refusal
from saved_models import train
from scipy.special import logit

from bloodmark.cli import main
from bloodmark.errors import InputError
from bloodmark.model_file.storage import load_saved
from bloodmark.prediction import predict
from bloodmark.recalibration import recalibrate

STORED = Path(__file__).parents[1] / "stored"


def files(data, folder):
    _, samples, _, table, *_ = write_study(data, folder)
    return {"samples": str(samples), "table": str(table)}


def elsewhere(subjects, seed, shift=1.5, effect=1.5, **given):
    """A laboratory that reads the five markers too high."""
    data = cohort(subjects, features=10, effect=effect, seed=seed, **given)
    return replace(data, values=data.values + shift * (np.arange(10) < 5))


def trained(folder, model="logistic", **given):
    config = {"kind": "analytes", "models": [model], "analyses": {"main": {"positive": "b"}}}
    train(folder, **files(elsewhere(90, 0, shift=0, **given), folder), **config)
    return folder / "model"


def scores(model, given):
    return predict(model, **given).metrics.set_index("metric")["value"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("trained"))


@pytest.mark.parametrize(
    ("settings", "classes", "labelled"),
    [
        ("auto", "ab", "ab"),
        ("auto", "ab", "a"),
        ({"model": "logistic", "tune_threshold": True}, "ab", "ab"),
        ("logistic", "abc", "abc"),
        ("logistic", "abc", "a"),
    ],
)
def test_a_shifted_laboratory_gets_better_calls_and_probabilities(settings, classes, labelled, tmp_path):
    model = trained(tmp_path, settings, classes=tuple(classes))
    local = elsewhere(40, 1, classes=tuple(classes))
    local = local.assign(label=local.design["label"].where(local.design["label"].isin(list(labelled)), ""))
    recalibrate(model, out=tmp_path / "new", **files(local, tmp_path / "local"))
    rest = files(elsewhere(120, 2, classes=tuple(classes)), tmp_path / "rest")
    before, after = scores(model, rest), scores(tmp_path / "new", rest)
    assert after["balanced_accuracy"] > max(0.75, before["balanced_accuracy"] + 0.2)
    assert after["brier"] < before["brier"] / 2
    if len(classes) == 2:
        assert after["auroc"] == pytest.approx(before["auroc"])
        assert after["achieved_specificity"] > 0.75 > before["achieved_specificity"]


def test_the_new_model_records_it_and_a_second_recalibration_replaces_the_first(model, tmp_path, capsys):
    first, second = (
        files(elsewhere(20, 1), tmp_path / "one"),
        files(elsewhere(24, 2, shift=-1), tmp_path / "two"),
    )
    original = (model / "model.json").read_bytes()
    main(
        [
            "recalibrate",
            str(model),
            *(f"--{key}={path}" for key, path in first.items()),
            f"--out={tmp_path}/a",
        ]
    )
    assert (
        "recalibrated on 10 'a' and 10 'b' of samples.tsv, by maximum likelihood" in capsys.readouterr().out
    )
    assert (model / "model.json").read_bytes() == original
    assert json.loads((tmp_path / "a/model.json").read_text())["recalibrated"]["samples"] == {
        "a": 10,
        "b": 10,
    }
    own = predict(tmp_path / "a", **first)
    assert own.table["p_b"].mean() == pytest.approx(0.5, abs=1e-5)
    assert any("recalibrated on subjects with the ids" in caution for caution in own.cautions)

    recalibrate(tmp_path / "a", out=tmp_path / "b", **second)
    recalibrate(model, out=tmp_path / "a", **second)
    pd.testing.assert_frame_equal(*(predict(tmp_path / name, **first).table for name in "ab"))


def test_a_stated_prevalence_moves_the_probabilities_and_no_call(model, tmp_path):
    local = files(elsewhere(20, 1), tmp_path / "local")
    recalibrate(model, out=tmp_path / "plain", **local)
    recalibrate(model, out=tmp_path / "rare", settings={"audit": {"prevalence": 0.01}}, **local)
    plain, rare = (predict(tmp_path / name, **local).table for name in ("plain", "rare"))
    assert (logit(rare["p_b"]) - logit(plain["p_b"])).tolist() == pytest.approx([logit(0.01)] * 20, abs=1e-4)
    assert rare["predicted"].tolist() == plain["predicted"].tolist()


@pytest.mark.parametrize("labelled", [1, 2, 3])
@pytest.mark.parametrize(
    "name", ["analytes_three_classes/rf", "analytes_three_classes/mlp", "genotypes_covariates/tree_vote"]
)
def test_models_of_format_1_can_be_recalibrated(name, labelled, tmp_path):
    old = STORED / "1" / name
    classes, table = load_saved(old).description.classes, old.parent / "table.tsv.gz"
    sheet = read_tsv(old.parent / "samples.tsv")
    # The rarest call becomes the commonest label, so that the intercepts have to move.
    calls = predict(old, old.parent / "samples.tsv", table).table["predicted"]
    classes = sorted(classes, key=lambda label: (calls == label).sum())[:labelled]
    sheet["label"] = [*classes, *[classes[0]] * (len(sheet) - len(classes))]
    sheet.to_csv(tmp_path / "local.tsv", sep="\t", index=False)
    recalibrate(old, tmp_path / "local.tsv", tmp_path / "new", table)
    before, after = (
        predict(folder, tmp_path / "local.tsv", table).table for folder in (old, tmp_path / "new")
    )
    assert after[f"p_{classes[0]}"].mean() > before[f"p_{classes[0]}"].mean()
    assert after["distance"].tolist() == before["distance"].tolist()
    if labelled == 1:
        assert set(after["predicted"]) == {classes[0]}


def test_too_few_labels_and_occupied_folders_are_refused(model, tmp_path):
    data = elsewhere(20, 1)
    with pytest.raises(InputError, match=r"has 2 subject.*'a', 'b'"):
        recalibrate(
            model, out=tmp_path / "new", **files(data.assign(label=["a", "b", *"x" * 18]), tmp_path / "few")
        )
    assert not (tmp_path / "new").exists()
    local = files(data, tmp_path / "local")
    for out in (model, tmp_path / "local", local["table"], trained(tmp_path / "other")):
        with pytest.raises(InputError, match="already exists"):
            recalibrate(model, out=out, **local)
    with pytest.raises(InputError, match="is a file"):
        recalibrate(model, out=f"{local['table']}/new", **local)


def test_predict_writes_a_report_that_tells_a_shifted_threshold_from_lost_ranking(model, tmp_path, capsys):
    def command(data):
        given = files(data, tmp_path / "new")
        return [
            "predict",
            str(model),
            *(f"--{key}={path}" for key, path in given.items()),
            f"--out={tmp_path}/p.tsv",
        ]

    def verdict(data):
        return predict(model, **files(data, tmp_path / "new")).validation.verdict

    assert verdict(elsewhere(80, 3, shift=0)) == "ranking held"
    assert verdict(elsewhere(80, 3, shift=0, effect=0)).startswith("ranking lost; calls worse")
    assert verdict(elsewhere(80, 3).take(range(0, 80, 2))).startswith("ranking not testable; calls worse")
    shifted = elsewhere(80, 3)
    main(command(shifted))
    page = (tmp_path / "p.report.html").read_text()
    assert "The ranking held in the new cohort" in page and "The threshold has shifted" in page
    assert "Caution: The calls did not transfer" in capsys.readouterr().out
    assert page.count("<img") == 4 and "bloodmark-" not in page
    assert "That shift is over 1 for 5 of 10 features" in page

    main(command(shifted.assign(label="")))
    assert not (tmp_path / "p.report.html").exists()
    (tmp_path / "p.report.html").write_text("<!doctype html>my notes")
    assert "p.report.html" in refusal(*command(shifted))


def test_a_class_of_one_subject_and_swapped_labels_are_pointed_out(model, tmp_path):
    data = elsewhere(30, 1)
    lopsided = files(data.take([0, *range(1, 30, 2)]), tmp_path / "lopsided")
    said = recalibrate(model, out=tmp_path / "new", **lopsided)
    assert "Fewer than 3 subjects are labelled 'a'" in said and "The ranking cannot be tested" in said
    swapped = files(data.assign(label=["b", "a"] * 15), tmp_path / "swapped")
    said = recalibrate(model, out=tmp_path / "new", **swapped)
    assert "Caution: The ranking was lost" in said and "not swapped" in said


def test_a_class_that_the_new_samples_lack_still_takes_calls(tmp_path):
    """New intercepts for 'a' and 'b' cannot win back the samples that look like 'c'."""
    model, data = trained(tmp_path, classes=tuple("abc")), elsewhere(90, 1, shift=0, classes=tuple("abc"))
    mixed = data.assign(label=data.design["label"].replace("c", "b"))
    found = predict(model, **files(mixed, tmp_path / "new")).validation
    assert "calls worse" in found.verdict and "threshold shifted" not in found.verdict
