"""The first screen of a study with a test split, and a saved model's key features."""

from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv

from bloodmark.prediction import predict

pytestmark = pytest.mark.slow
BRIEF = (*QUICK, "--set", "analyses.main.brief=true", "--cores", "2")


def run_fault(folder, out):
    inputs = ("--samples", folder / "samples.csv", "--table", folder / "table.csv", "--kind", "analytes")
    return bloodmark("run", *inputs, *BRIEF, "--out", out).stdout


def test_a_confounded_test_split_is_invalid_and_its_score_is_not_quoted(data, tmp_path):
    said = run_fault(data.parent / "faults/test_split_confounded", tmp_path)
    [invalid] = read_tsv(tmp_path / "audit.tsv").query("level == 'invalid'").itertuples()
    assert invalid.check == "test_split" and "'batch'" in invalid.message
    assert "The test split cannot confirm that" in said and "On the test split its AUROC" not in said
    assert "Inferred: Sensitivity refers to 'case'" in said
    assert (
        "Inferred: table.csv: " in said
        and "<b>Inferred.</b> table.csv: " in (tmp_path / "report.html").read_text()
    )


def test_calls_that_do_not_transfer_are_on_the_first_screen(tmp_path):
    data = cohort(100, effect=2)
    tested = np.arange(100) >= 60
    shifted = replace(data, values=data.values + 3 * tested[:, None]).assign(
        split=np.where(tested, "test", "train")
    )
    said = bloodmark("run", *write_study(shifted, tmp_path), *BRIEF, "--out", tmp_path / "out").stdout
    assert "On the test split its AUROC was" in said
    assert "Caution: The calls did not transfer to the test split" in said and "of 'a'" in said


def test_predict_flags_a_key_marker_that_is_blank_or_in_another_unit(data, tmp_path):
    folder = data.parent / "faults/wrong_unit"
    run_fault(folder, tmp_path)
    for name, broken in {"new_ok": False, "new_mmol": True, "new_blank": True}.items():
        result = predict(tmp_path / "models/main/auto", folder / "new_samples.csv", folder / f"{name}.csv")
        assert set(result.table["unlike_training"]) == {broken}
        assert any("glucose" in caution for caution in result.cautions) == broken
