"""The test split's tables are outputs of a rule, so Snakemake can be asked for them and can remake them."""

import pytest
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv

TABLES = ("test_metrics.tsv", "test_predictions.tsv")


@pytest.mark.slow
def test_the_test_splits_tables_are_remade_and_leave_with_the_split(tmp_path):
    data, out = cohort(24, features=6, effect=3), tmp_path / "out"
    data.sheet.loc[18:, "split"] = "test"

    def run(*targets):
        study = (*write_study(data, tmp_path / "in"), "--models", "logistic", "--out", out, "--cores", 1)
        bloodmark("run", *study, *QUICK, "--", "--until", *targets)

    run(*TABLES)
    predictions = read_tsv(out / "test_predictions.tsv")
    assert predictions["sample"].tolist() == data.samples[18:].tolist()
    assert predictions["predicted"].tolist() == data.column("label")[18:].tolist()
    assert read_tsv(out / "test_metrics.tsv").set_index("metric")["value"]["auroc"] == 1

    before = [(out / name).read_bytes() for name in TABLES]
    for name in TABLES:
        (out / name).unlink()
    run(*TABLES)
    assert [(out / name).read_bytes() for name in TABLES] == before

    data.sheet["split"] = "train"
    run("metrics.tsv")
    assert not any((out / name).exists() for name in TABLES), "no stale scores are left beside the new ones"
