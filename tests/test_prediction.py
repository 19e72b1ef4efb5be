import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import calls_of, cohort, learner, probabilities_of, with_columns, write_study
from helpers import read_tsv
from saved_models import save, train
from sklearn.metrics import roc_auc_score

from bloodmark.cli import main
from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.models.registry import MODELS
from bloodmark.prediction import predict

FOR_COUNTS = [name for name, model in MODELS.items() if {"counts", "numeric"} & set(model.input_types)]
ALONE = """
import sys
from bloodmark.prediction import predict
sheet, table, *models = sys.argv[1:]
print([float(predict(model, sheet, table).table["p_b"].item()) for model in models])
"""


@pytest.fixture(scope="module")
def data():
    return cohort(60, effect=2, kind="counts")


def fitted(data, folder, model="logistic", **settings):
    return save(learner(model, "counts", **settings), data.take(range(40)), folder).model


def files(data, folder, **headers):
    """A sheet, with its columns under these headers, and a table."""
    _, samples, _, table, *_ = write_study(data, folder)
    read_tsv(samples).rename(columns=headers).to_csv(samples, sep="\t", index=False)
    return {"samples": str(samples), "table": str(table)}


@pytest.mark.slow
def test_each_model_predicts_a_sample_alone_in_a_fresh_process_as_in_a_batch(data, tmp_path):
    extras = {
        "mlp": {"select": "consensus", "top": 8, "oversample": "smote"},
        "tree": {"tune_threshold": True},
    }
    new = data.take(range(40, 60))
    models = [fitted(data, tmp_path / name, name, **extras.get(name, {})) for name in FOR_COUNTS]
    batch = [probabilities_of(model, new)[3, 1] for model in models]
    alone = files(new.take([3]), tmp_path / "alone").values()
    command = [sys.executable, "-c", ALONE, *alone, *(tmp_path / name for name in FOR_COUNTS)]
    assert json.loads(subprocess.check_output(command)) == pytest.approx(batch, abs=1e-6)


def test_labels_give_an_external_validation_and_a_strange_sample_is_flagged(data, tmp_path):
    fitted(data, tmp_path / "model")
    new = data.take(range(40, 60))
    new.values[0] = np.random.default_rng(1).integers(0, 30, new.values.shape[1]) ** 3
    result = predict(tmp_path / "model", **files(new, tmp_path / "new"))
    assert result.table["unlike_training"].tolist() == [True] + [False] * 19
    auroc = result.metrics.set_index("metric").loc["auroc"]
    assert auroc["value"] == pytest.approx(roc_auc_score(new.column("label"), result.table["p_b"]))
    assert 0.5 < auroc["ci_low"] < auroc["value"]


def test_labels_outside_the_models_classes_are_counted_with_their_calls(data, tmp_path):
    model, new = fitted(data, tmp_path / "model"), data.take(range(40, 60))
    labels, risk = new.column("label"), probabilities_of(model, new)[:, 1]
    foreign = (labels == "b") & (np.arange(20) < 8)
    assert set(calls_of(model, new)[foreign]) == {"b"}

    result = predict(
        tmp_path / "model", **files(new.assign(label=np.where(foreign, "c", labels)), tmp_path / "new")
    )
    assert len(result.table) == 20
    assert "4 of the 20 samples, labelled 'c'. It called 'c' as 'b' 4 time(s)." in " ".join(result.cautions)
    auroc = result.metrics.set_index("metric").loc["auroc", "value"]
    assert auroc == pytest.approx(roc_auc_score(labels[~foreign], risk[~foreign]))


def test_feature_order_does_not_matter_but_absence_does(data, tmp_path):
    expected = probabilities_of(fitted(data, tmp_path / "model"), data)[:, 1]
    backwards = replace(data, values=data.values[:, ::-1], features=data.features[::-1])
    result = predict(tmp_path / "model", **files(backwards, tmp_path / "new"))
    assert result.table["p_b"].tolist() == pytest.approx(expected, abs=1e-6)
    half = replace(data, values=data.values[:, :20], features=data.features[:20])
    with pytest.raises(InputError, match="lacks 20 of the model's 40"):
        predict(tmp_path / "model", **files(half, tmp_path / "new"))


def test_the_python_interface_takes_paths_as_text_and_needs_no_labels(data, tmp_path, monkeypatch):
    model = train(tmp_path, **files(data.take(range(40)), tmp_path), kind="counts").model
    new = data.take(range(40, 60))
    files(new, tmp_path / "new")
    monkeypatch.chdir(tmp_path)
    new.sheet[["sample"]].to_csv("new.tsv", index=False)
    result = predict("model", "new.tsv", table="new/table.tsv")
    assert list(result.table) == ["sample", "predicted", "p_a", "p_b", "distance", "unlike_training"]
    assert result.table[["p_a", "p_b"]].to_numpy() == pytest.approx(probabilities_of(model, new), abs=1e-6)
    assert (result.metrics, result.cautions) == (None, [])
    with pytest.raises(InputError, match="need their measurements in --table"):
        predict("model", "new.tsv")
    matrix = Dataset.load(tmp_path / "matrix")
    assert (matrix.samples.tolist(), matrix.features.tolist()) == (
        list(data.samples[:40]),
        list(data.features),
    )
    assert matrix.values.tolist() == data.values[:40].tolist()


@pytest.mark.parametrize("headers", [{"label": "diagnosis", "batch": "plate"}, {}])
def test_new_sheets_may_have_the_training_sheets_own_headers_or_the_usual_ones(headers, tmp_path):
    data = cohort(60, effect=1).assign(batch=["x", "x", "y", "y"] * 15)
    data.values[data.column("batch") == "y", :10] += 3
    columns, new = {"label": "diagnosis", "batch": "plate"}, data.take(range(40, 60))
    config = {"kind": "analytes", "models": ["logistic"], "columns": columns, "preprocess": {"combat": True}}
    model = train(tmp_path, **files(data.take(range(40)), tmp_path, **columns), **config).model
    corrected, uncorrected = (probabilities_of(model, rows)[:, 1] for rows in (new, new.assign(batch="")))
    assert np.abs(corrected - uncorrected).max() > 0.3

    result = predict(tmp_path / "model", **files(new, tmp_path / "new", **headers))
    assert result.table["p_b"].tolist() == pytest.approx(corrected, abs=1e-5)
    assert result.cautions == []
    auroc = result.metrics.set_index("metric").loc["auroc", "value"]
    assert auroc == pytest.approx(roc_auc_score(new.column("label"), corrected))


class TestAModelOfAveragedRows:
    @pytest.fixture
    def visits(self):
        """Each subject has two rows on the first day, and one on the second."""
        return with_columns(cohort(40, visits=3, effect=0.5), day=[0.25, 0.75, 1.5] * 40)

    @pytest.fixture
    def model(self, visits, tmp_path):
        config = {"models": ["logistic"], "analyses": {"main": {"merge_by": "day", "merge_width": 1}}}
        return train(tmp_path, **files(visits.take(range(90)), tmp_path), kind="analytes", **config).model

    def test_new_rows_are_averaged_in_the_same_way(self, visits, model, tmp_path):
        new = visits.take(range(90, 120))
        day = np.repeat(np.arange(20), [2, 1] * 10)
        means = pd.DataFrame(new.values).groupby(day).transform("mean").to_numpy()
        expected = probabilities_of(model, replace(new, values=means))[:, 1]
        assert np.abs(expected - probabilities_of(model, new)[:, 1]).max() > 0.3

        result = predict(tmp_path / "model", **files(new, tmp_path / "new"))
        assert result.table["sample"].tolist() == new.samples.tolist()
        assert result.table["p_b"].tolist() == pytest.approx(expected, abs=1e-5)
        once = np.unique(day, return_index=True)[1]
        auroc = result.metrics.set_index("metric").loc["auroc", "value"]
        assert auroc == pytest.approx(roc_auc_score(new.column("label")[once], expected[once]))

    def test_without_the_column_each_row_stands_alone_with_a_caution(self, visits, model, tmp_path):
        new = replace(visits.take(range(90, 120)), sheet_columns=())
        result = predict(tmp_path / "model", **files(new, tmp_path / "new"))
        assert result.table["p_b"].tolist() == pytest.approx(probabilities_of(model, new)[:, 1], abs=1e-5)
        assert "averages of each subject's rows by 'day'" in result.cautions[0]


def test_the_commands_kind_must_be_the_models(data, tmp_path):
    expected = probabilities_of(fitted(data, tmp_path / "model"), data)[:, 1]
    given, out = files(data, tmp_path / "new"), tmp_path / "predictions.tsv"
    command = [
        "predict",
        str(tmp_path / "model"),
        *(f"--{key}={path}" for key, path in given.items()),
        f"--out={out}",
    ]
    with pytest.raises(SystemExit, match="trained on counts, so it cannot classify microarray"):
        main([*command, "--kind", "microarray"])
    assert not out.exists()
    main([*command, "--kind", "counts"])
    assert read_tsv(out)["p_b"].tolist() == pytest.approx(expected, abs=1e-5)
