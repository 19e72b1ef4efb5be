import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn.metrics import roc_auc_score

from bloodmark.errors import InputError
from bloodmark.model_file.out_of_distribution import describe_training
from bloodmark.models.registry import MODELS
from bloodmark.model_file.storage import load_saved, save_model
from bloodmark.prediction import predict
from cohorts import cohort, recipe, write_study

NUMERIC = [name for name, model in MODELS.items() if model.input_for("counts")]
ABOUT = {"reading": {}, "notes": {}, "simulated": False, "labelling": {}, "subjects": []}
ALONE = """
import sys
from bloodmark.prediction import predict
sheet, table, *models = sys.argv[1:]
print([float(predict(model, sheet, table).table["p_b"].item()) for model in models])
"""


@pytest.fixture(scope="module")
def data():
    return cohort(60, effect=2, kind="counts")


def save(data, folder, model="logistic", **settings):
    training = data.take(range(40))
    fitted = recipe(model, kind="counts", **settings).fit(training)
    save_model(fitted, describe_training(fitted, training), ABOUT, folder)
    return fitted


def predict_on(model, data, folder):
    arguments = write_study(data, folder)
    return predict(model, arguments[1], arguments[3])


def test_each_model_predicts_a_sample_alone_in_a_fresh_process_as_in_a_batch(data, tmp_path):
    extras = {
        "mlp": {"select": "consensus", "top": 8, "oversample": "smote"},
        "tree": {"tune_threshold": True},
    }
    new = data.take(range(40, 60))
    batch = [
        save(data, tmp_path / name, name, **extras.get(name, {})).predict_proba(new)[3, 1] for name in NUMERIC
    ]
    arguments = write_study(new.take([3]), tmp_path / "alone")
    command = [
        sys.executable,
        "-c",
        ALONE,
        arguments[1],
        arguments[3],
        *(tmp_path / name for name in NUMERIC),
    ]
    assert json.loads(subprocess.check_output(command)) == pytest.approx(batch, abs=1e-6)


def test_labels_give_an_external_validation_and_a_strange_sample_is_flagged(data, tmp_path):
    save(data, tmp_path / "model")
    new = data.take(range(40, 60))
    new.values[0] = np.random.default_rng(1).integers(0, 30, new.values.shape[1]) ** 3
    result = predict_on(tmp_path / "model", new, tmp_path / "new")
    assert result.table["unlike_training"].tolist() == [True] + [False] * 19
    auroc = result.metrics.set_index("metric").loc["auroc"]
    assert auroc["value"] == pytest.approx(roc_auc_score(new.column("label"), result.table["p_b"]))
    assert 0.5 < auroc["ci_low"] < auroc["value"]


def test_feature_order_does_not_matter_but_absence_does(data, tmp_path):
    fitted = save(data, tmp_path / "model")
    backwards = replace(data, values=data.values[:, ::-1], features=data.features[::-1])
    assert predict_on(tmp_path / "model", backwards, tmp_path / "new").table["p_b"].tolist() == pytest.approx(
        fitted.predict_proba(data)[:, 1], abs=1e-6
    )
    half = replace(data, values=data.values[:, :20], features=data.features[:20])
    with pytest.raises(InputError, match="lacks 20 of the model's 40"):
        predict_on(tmp_path / "model", half, tmp_path / "new")


def test_foreign_damaged_and_newer_files_are_refused(data, tmp_path):
    save(data, tmp_path)
    skops.io.dump({"preparation": os.getcwd}, tmp_path / "pipeline.skops")
    with pytest.raises(InputError, match="never saves"):
        load_saved(tmp_path)
    (tmp_path / "pipeline.skops").write_bytes(b"PK")
    with pytest.raises(InputError, match="is damaged"):
        load_saved(tmp_path)
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer bloodmark"):
        load_saved(tmp_path)
