"""What each released format stored still opens whole. scripts/write_stored_examples.py wrote the examples."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import read_tsv

from bloodmark.model_file.storage import FORMAT, load_saved
from bloodmark.prediction import predict
from bloodmark.reads.table import read_table

STORED = Path(__file__).parents[1] / "stored"
ABOUT = sorted(STORED.glob("*/*/*/model.json"))
# Reads are counted by the workflow.
OF_READS = [pytest.mark.slow, pytest.mark.xdist_group("lstm")]
SAVED_MODELS = [
    pytest.param(
        path.parent, id=str(path.parent.relative_to(STORED)), marks=OF_READS * (path.parts[-3] == "reads")
    )
    for path in ABOUT
]
# A step is declared when its module is imported, so each model is opened where no other has been.
OPEN_EACH_APART = """
import multiprocessing, pathlib, sys
from bloodmark.model_file.storage import load_saved
from bloodmark.storable import FORMATS
def known_after_opening(folder):
    load_saved(pathlib.Path(folder))
    return " ".join(FORMATS)
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(*pool.map(known_after_opening, sys.argv[1:], chunksize=1), sep="\\n")
"""


@pytest.mark.slow
def test_each_stored_tag_opens_in_a_fresh_process():
    current = sorted(STORED.glob(f"{FORMAT}/*/*/model.json"))
    assert current, "scripts/write_stored_examples.py writes the examples of a new format"
    command = [sys.executable, "-c", OPEN_EACH_APART, *(path.parent for path in current)]
    for path, known in zip(current, subprocess.check_output(command, text=True).splitlines(), strict=True):
        assert {"fitted_model"} < set(re.findall(r'"step": "(\w+)"', path.read_text())) <= set(known.split())


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """Shared, so that the models of one study count its reads once."""
    return tmp_path_factory.mktemp("stored")


@pytest.mark.parametrize("model", SAVED_MODELS)
@pytest.mark.parametrize("alone", [False, True], ids=["batch", "alone"])
def test_samples_get_what_they_got_in_a_batch_when_the_model_was_saved(model, alone, scratch):
    folder = model.parent
    sheet, then = read_tsv(folder / "samples.tsv"), read_tsv(folder / "predicted.tsv")
    then = then[then["model"] == model.name].drop(columns="model").dropna(axis=1)
    if alone:
        sheet, then = sheet.tail(1), then.tail(1)
    if "reads" in sheet:
        sheet = sheet.assign(reads=[folder / name for name in sheet["reads"]])
    out = scratch / f"{folder.parent.name}-{folder.name}-{alone}"
    if not out.exists():
        out.mkdir()
        sheet.to_csv(out / "samples.tsv", sep="\t", index=False)
    now = predict(
        model, out / "samples.tsv", next(folder.glob("table.*"), None), {"out": str(out / "counted")}
    ).table
    assert len(now) == len(sheet)
    pd.testing.assert_frame_equal(now, then.reset_index(drop=True), check_dtype=False, rtol=0, atol=1e-5)


@pytest.mark.parametrize("model", SAVED_MODELS)
def test_importances_and_choices_are_still_there(model):
    fitted = load_saved(model).model
    importances = fitted.importances()
    assert importances.sum() == pytest.approx(1)
    assert importances.index.is_unique
    chosen = json.loads(json.dumps(fitted.chosen))
    for name, key in (("auto", "blend"), ("svm_rfe", "features"), ("lstm", "epochs")):
        assert (key in chosen) == (model.name == name)
    assert chosen.get("threshold") == fitted.threshold


@pytest.mark.parametrize("name", sorted(str(p.relative_to(STORED)) for p in STORED.glob("*/*.parquet")))
def test_collapsed_reads_open_whole(name):
    table, rows = read_table(STORED / name), pd.read_parquet(STORED / name)
    reads = dict(zip(table.sequences(), table.abundance(molecules=False), strict=True))
    assert reads == rows.groupby("sequence")["count"].sum().to_dict()
    assert (table.umis is not None) == ("qiaseq" in name)
    assert table.umis is None or table.umis.tolist() == rows["umi"].tolist()
