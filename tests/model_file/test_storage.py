"""A saved model is plain data, which opens whole or is refused with a message."""

import json
import pickle
import re
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, learner, probabilities_of
from every_model import EVERY_MODEL, as_kind, learner_for, small_params
from saved_models import save

from bloodmark.errors import InputError
from bloodmark.model_file.description import BLOCK_KEYS, SHEET_KEYS
from bloodmark.model_file.storage import load_saved
from bloodmark.models.logistic import RidgeLogistic
from bloodmark.settings.analysis import Analysis, Threshold
from bloodmark.settings.columns import Columns
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.reads import ReadSettings
from bloodmark.settings.tables import TableSettings
from bloodmark.storable import FORMATS, StepFormat, StoredStep, from_stored, to_stored

DATA = cohort(40, effect=2, kind="counts")
FORMAT_1 = Path(__file__).parents[1] / "stored/1/counts/rf"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save(learner("logistic", "counts"), DATA, folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def rewrite(folder, old, new):
    text = json.dumps(json.loads((folder / "model.json").read_text()))
    assert old in text
    (folder / "model.json").write_text(text.replace(old, new))


@pytest.mark.parametrize(("name", "input_type"), EVERY_MODEL)
@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_every_model_comes_back_whole_from_plain_data(name, input_type, classes, tmp_path, monkeypatch):
    made = learner_for(name, input_type, params=small_params(name, input_type))
    data = as_kind(cohort(45, effect=2, classes=classes, kind="counts"), made.spec.kind, tmp_path)
    saved, new = save(made, data.take(range(30)), tmp_path / "model"), data.take(range(30, 45))
    with monkeypatch.context() as patched:
        for function in ("load", "loads", "Unpickler"):
            patched.delattr(pickle, function)
        loaded = load_saved(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.model.predict(new), saved.model.predict(new), check_exact=True)
    pd.testing.assert_series_equal(loaded.model.importances(), saved.model.importances(), check_exact=True)
    np.testing.assert_array_equal(loaded.training.distances(new), saved.training.distances(new))
    assert (loaded.description, loaded.model.chosen) == (saved.description, saved.model.chosen)

    about = json.loads((tmp_path / "model/model.json").read_text())
    del about["written_by"]
    words = set(re.findall(r"\w+", json.dumps(about)))
    assert not words & {known.cls.__name__ for known in FORMATS.values()}
    assert not words & {
        "bloodmark",
        "sklearn",
        "imblearn",
        "numpy",
        "scipy",
        "keras",
        "builtins",
        "__class__",
    }


def test_an_object_that_is_not_declared_is_not_saved():
    with pytest.raises(TypeError, match="declare its attributes with @stored"):
        to_stored({"settings": TableSettings()})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 99', "format 99, from a newer bloodmark"),
        ('"model": "logistic"', '"model": "later"', "model 'later', from a newer bloodmark"),
        ('"kind": "counts"', '"kind": "later"', "kind 'later', from a newer bloodmark"),
        ('"reading": {}', '"reading": {"tables.later": 1}', "setting 'tables.later', from a newer bloodmark"),
        ('"analysis.label"', '"analysis.later"', "setting 'analysis.later', from a newer bloodmark"),
        (
            '"step": "logistic"',
            '"step": "os.getcwd"',
            "step 'os.getcwd' of version 1, which this bloodmark does not",
        ),
        ('"log_cpm", "version": 1', '"log_cpm", "version": 99', "step 'log_cpm' of version 99"),
        ('"coef"', '"other"', "is damaged"),
        ('"array": "0"', '"array": "absent"', "is damaged"),
        ('"steps"', '"other"', "is damaged"),
        ('"format": 2', '"format": "two"', "is damaged"),
    ],
)
def test_what_this_release_does_not_know_is_refused(folder, old, new, message):
    rewrite(folder, old, new)
    with pytest.raises(InputError, match=message):
        load_saved(folder)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz", "pipeline.skops"])
def test_a_file_that_is_cut_short_or_absent_is_refused(folder, name):
    if name == "pipeline.skops":
        shutil.copytree(FORMAT_1, folder, dirs_exist_ok=True)
    whole = (folder / name).read_bytes()
    for damaged in (b"", b"PK", b"[]", whole[: len(whole) // 2], whole[:-10]):
        (folder / name).write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            load_saved(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match="is not a saved model" if name == "model.json" else "is damaged"):
        load_saved(folder)


@pytest.mark.parametrize("name", ["arrays.npz", "pipeline.skops"])
def test_a_changed_byte_is_refused_or_changes_no_prediction(folder, name):
    if name == "pipeline.skops":
        shutil.copytree(FORMAT_1, folder, dirs_exist_ok=True)
    whole, expected, refused = (
        (folder / name).read_bytes(),
        probabilities_of(load_saved(folder).model, DATA),
        0,
    )
    for place in np.random.default_rng(0).integers(len(whole), size=200):
        (folder / name).write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            model = load_saved(folder).model
        except InputError:
            refused += 1
        else:
            np.testing.assert_array_equal(probabilities_of(model, DATA), expected)
    assert refused > 100


def test_a_pickled_array_is_refused(folder):
    with np.load(folder / "arrays.npz") as arrays:
        pickled = {key: arrays[key].astype(object) for key in arrays}
    np.savez(folder / "arrays.npz", **pickled)
    with pytest.raises(InputError, match="is damaged"):
        load_saved(folder)


@pytest.mark.parametrize("now_stored", [{}, {"share": "share"}])
def test_a_moved_class_opens_and_a_setting_added_later_takes_its_default(folder, now_stored, monkeypatch):
    class Later(RidgeLogistic):
        def __init__(self, share=0.5):
            self.share = share

        def predict_proba(self, X):
            return self.share * super().predict_proba(X)

    before, known = probabilities_of(load_saved(folder).model, DATA), FORMATS["logistic"]
    monkeypatch.setitem(
        FORMATS, "logistic", replace(known, cls=Later, attributes=known.attributes | now_stored)
    )
    np.testing.assert_array_equal(probabilities_of(load_saved(folder).model, DATA), before / 2)


def test_a_field_added_later_takes_the_default_of_its_factory(monkeypatch):
    @dataclass
    class Later:
        size: int
        notes: list = field(default_factory=list)

    monkeypatch.setitem(FORMATS, "later", StepFormat(Later, {"size": "size", "notes": "notes"}, ()))
    assert from_stored(StoredStep("later", 1, {"size": 3})) == Later(3, [])


def test_every_setting_on_reading_data_is_stored_or_known_not_to_matter():
    def keys(groups):
        return {f"{group}.{key}" for group, settings in groups.items() for key in settings.model_fields}

    only_in_the_report = {"genotypes.haplotypes"}
    reading = keys({"reads": ReadSettings, "tables": TableSettings, "genotypes": GenotypeSettings})
    assert set(BLOCK_KEYS.values()) == reading - only_in_the_report
    of_analyses = {key for key in SHEET_KEYS.values() if re.fullmatch(r"analysis\.\w+", key)}
    assert of_analyses <= keys({"analysis": Analysis})
    assert set(SHEET_KEYS.values()) - of_analyses == keys(
        {"columns": Columns, "analysis.threshold": Threshold}
    )
