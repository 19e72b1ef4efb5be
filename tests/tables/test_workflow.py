import pandas as pd
import pytest
from helpers import QUICK, bloodmark, read_tsv

pytestmark = pytest.mark.slow


def test_scrambled_test_labels_move_no_prediction_of_batch_corrected_arrays(data, tmp_path):
    folder = data / "tables/array_ra_synovium_2studies"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t").drop(columns="source_label")
    sheet["split"] = ["test" if row % 4 == 0 else "train" for row in range(len(sheet))]
    tested = sheet["split"] == "test"
    scrambled = sheet.assign(
        label=sheet["label"].mask(tested, sheet["label"].map({"RA": "OA", "OA": "control", "control": "RA"}))
    )
    pd.read_csv(folder / "matrix.tsv.gz", sep="\t", nrows=1000).to_csv(tmp_path / "table.csv", index=False)
    study = ("--samples", tmp_path / "samples.csv", "--table", tmp_path / "table.csv", "--kind", "microarray")
    options = ("--models", "logistic", "--set", "preprocess.combat=true", "--cores", 1, *QUICK)
    results = []
    for given in (sheet, scrambled):
        given.to_csv(tmp_path / "samples.csv", index=False)
        bloodmark("run", *study, *options, "--out", tmp_path / "out", "--", "--until", "score")
        results.append(
            [
                pd.read_parquet(tmp_path / f"out/work/scores/main/{name}.parquet")
                for name in ("predictions", "test_predictions")
            ]
        )
    (folds, test), (scrambled_folds, scrambled_test) = results
    assert (test["label"] == test["predicted"]).mean() > 0.7
    assert (test["label"] != scrambled_test["label"]).all()
    pd.testing.assert_frame_equal(test.drop(columns="label"), scrambled_test.drop(columns="label"))
    pd.testing.assert_frame_equal(folds, scrambled_folds)


@pytest.fixture
def study(tmp_path):
    (tmp_path / "samples.csv").write_text("sample;Disease\n" + "".join(f"00{n};{n % 2}\n" for n in range(6)))
    table = tmp_path / "our {lab} $(values).csv"
    table.write_text("sample;disease;CRP;=1+1\n" + "".join(f"00{n};{n % 2};{n},5;{n}\n" for n in range(7)))
    given = ("--samples", tmp_path / "samples.csv", "--table", table, "--kind", "analytes")
    return table, ("run", *given, "--set", "columns.label=Disease", "--out", tmp_path / "out", "--cores", 1)


def test_the_report_is_told_of_limits_gaps_and_unused_ids(study, tmp_path):
    table, command = study
    table.write_text(table.read_text().replace("0,5;0", "<0,5;").replace("1,5", ">90"))
    bloodmark(*command, "--", "--until", "work/study_sections/after_data")
    section = (tmp_path / "out/work/study_sections/after_data/table/section.json").read_text()
    for text in (
        "not used: '006'",
        "`tables.ignore`: 'disease'",
        "1 of 12 values",
        "1 values below",
        "1 above",
    ):
        assert text in section
    assert read_tsv(tmp_path / "out/qc.tsv")["missing"].tolist() == [1, 0, 0, 0, 0, 0]


def test_a_bad_cell_ends_the_run_before_any_model(study, tmp_path):
    table, command = study
    table.write_text(table.read_text().replace("3,5", "three"))
    result = bloodmark(*command, check=False)
    assert result.returncode != 0
    assert "row 5 ('003'), column 'CRP': 'three' is not a number" in result.stderr
    assert not (tmp_path / "out/folds").exists()
