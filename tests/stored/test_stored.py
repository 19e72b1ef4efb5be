"""What each released format stored still opens whole. scripts/write_stored_examples.py wrote the examples."""

from pathlib import Path

import pandas as pd
import pytest

from bloodmark.models.registry import MODELS
from bloodmark.model_file.storage import FORMAT
from bloodmark.prediction import predict
from bloodmark.reads.table import read_table
from helpers import read_tsv

STORED = Path(__file__).parent
SAVED_MODELS = sorted(str(path.parent.relative_to(STORED)) for path in STORED.glob("*/*/*/model.json"))


def test_the_current_format_has_an_example_of_every_model():
    assert {Path(name).name for name in SAVED_MODELS if name.startswith(f"{FORMAT}/")} == set(MODELS)


@pytest.mark.parametrize("name", SAVED_MODELS)
def test_a_sample_alone_gets_what_it_got_in_a_batch_when_the_model_was_saved(name, tmp_path):
    model, folder = STORED / name, (STORED / name).parent
    sheet = read_tsv(folder / "samples.tsv").tail(1)
    if "reads" in sheet:
        sheet["reads"] = folder / sheet["reads"].item()
    sheet.to_csv(tmp_path / "alone.tsv", sep="\t", index=False)
    now = predict(model, tmp_path / "alone.tsv", next(folder.glob("table.*"), None)).table.iloc[0]
    then = read_tsv(folder / "predicted.tsv").set_index(["model", "sample"]).loc[(model.name, now["sample"])]
    assert now["predicted"] == then["predicted"]
    assert [now["p_case"], now["distance"]] == pytest.approx([then["p_case"], then["distance"]], abs=1e-5)


@pytest.mark.parametrize("name", sorted(str(p.relative_to(STORED)) for p in STORED.glob("*/*.parquet")))
def test_collapsed_reads_open_whole(name):
    table, rows = read_table(STORED / name), pd.read_parquet(STORED / name)
    reads = dict(zip(table.sequences(), table.abundance(molecules=False), strict=True))
    assert reads == rows.groupby("sequence")["count"].sum().to_dict()
    assert (table.umis is not None) == ("qiaseq" in name)
    assert table.umis is None or table.umis.tolist() == rows["umi"].tolist()
