"""No run deletes a user's file, and no outdated result stays where current ones are."""

import os
import shutil
from pathlib import Path

import pytest
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv, refusal

from bloodmark.runtime.outdated import clear_replaced, set_aside

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("outdated")]
BRIEF = (*QUICK, "--set", "analyses.main.brief=true", "--cores", "2")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outdated") / "study"
    inputs = write_study(cohort(24, effect=2), folder)
    bloodmark("run", *inputs, *BRIEF, "--models", "logistic,naive_bayes", "--out", folder / "out")
    return folder, inputs, shutil.copytree(folder, folder.with_name("kept"))


@pytest.fixture
def study(first_run):
    """The finished study, at the path and with the times that it had."""
    folder, inputs, kept = first_run
    shutil.rmtree(folder)
    shutil.copytree(kept, folder)
    return folder, ("run", *inputs, *BRIEF, "--out", folder / "out")


def swap_labels(folder):
    sheet = read_tsv(folder / "samples.tsv")
    one, other = sheet["label"].unique()
    sheet.assign(label=sheet["label"].map({one: other, other: one})).to_csv(
        folder / "samples.tsv", sep="\t", index=False
    )


def test_users_files_keep_their_places_and_a_dropped_model_is_set_aside(study):
    folder, command = study
    out = folder / "out"
    own = [
        "figures/panel.svg",
        "tables/drafts/s1.tsv",
        "models/main/logistic/notes.txt",
        "folds/main/logistic/x",
    ]
    own += ["models/main/ideas/list.txt"]
    for name in own:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text(name)
    dropped = (out / "models/main/naive_bayes/arrays.npz").read_bytes()
    swap_labels(folder)

    said = bloodmark(*command, "--models", "logistic").stdout

    assert [(out / name).read_text() for name in own] == own
    assert not list(out.glob("*/main/naive_bayes"))
    [earlier] = (out / "outdated").iterdir()
    assert (earlier / "models/main/naive_bayes/arrays.npz").read_bytes() == dropped
    assert {str(path.relative_to(earlier)) for path in earlier.glob("*/*/*")} == {
        "models/main/naive_bayes",
        "folds/main/naive_bayes",
    }
    assert str(out / "outdated") in said


def test_a_new_table_outdates_the_report_until_it_is_made_again(study):
    folder, command = study
    out, command = folder / "out", (*command, "--models", "logistic,naive_bayes")
    report = (out / "report.html").read_bytes()
    (out / "tables/mine.tsv").write_text("mine")
    read_tsv(folder / "table.tsv").iloc[:, :-1].to_csv(folder / "table.tsv", sep="\t", index=False)

    bloodmark(*command, "--until", "features")

    assert not [*out.glob("report.html"), *out.glob("metrics.tsv"), *out.glob("models/*/*")]
    assert [path.read_bytes() for path in out.glob("outdated/*/report.html")] == [report]

    bloodmark(*command)

    assert (out / "tables/mine.tsv").read_text() == "mine"
    assert not (out / "outdated").exists()


def test_a_run_needs_no_home_folder(study):
    folder, command = study
    # Below a file, where not even root can write.
    homeless = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
    bloodmark(
        *command,
        "--models",
        "logistic",
        "--set",
        "seed=2",
        env=homeless | {"HOME": f"{folder}/table.tsv/home"},
    )
    assert set(read_tsv(folder / "out/metrics.tsv")["model"]) == {"logistic"}


def test_a_failed_run_keeps_the_earlier_results_apart(study):
    folder, command = study
    out, metrics = folder / "out", (folder / "out/metrics.tsv").read_text()
    (folder / "table.tsv").write_text("no table")

    failed = bloodmark(*command, "--models", "logistic,naive_bayes", check=False)

    assert failed.returncode and str(out / "outdated") in failed.stderr
    assert not (out / "metrics.tsv").exists()
    assert [path.read_text() for path in out.glob("outdated/*/metrics.tsv")] == [metrics]


@pytest.mark.parametrize(
    "name", ["table.tsv", "samples.tsv", "link.tsv", "out/models/main/logistic/model.json", "mine"]
)
def test_predict_replaces_no_file_but_its_own(study, name):
    folder, (_, *inputs) = study
    (folder / "link.tsv").symlink_to(folder / "table.tsv")
    (folder / "mine.metrics.tsv").write_text("my own numbers")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    message = refusal("predict", folder / "out/models/main/logistic", *inputs[:4], "--out", folder / name)

    assert "would replace" in message
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_predict_without_labels_leaves_no_earlier_scores(study):
    folder, (_, *inputs) = study
    command = ("predict", folder / "out/models/main/logistic", *inputs[:4], "--out", folder / "new.tsv")
    bloodmark(*command)
    assert (folder / "new.metrics.tsv").exists()
    read_tsv(folder / "samples.tsv").drop(columns="label").to_csv(
        folder / "samples.tsv", sep="\t", index=False
    )

    bloodmark(*command)

    assert (folder / "new.tsv").exists() and not (folder / "new.metrics.tsv").exists()


def test_a_users_file_with_a_results_name_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine, earlier = Path("differential.tsv"), Path("metrics.tsv")
    mine.write_text("gene\tbaseMean\tlog2FoldChange\n")
    earlier.write_text("analysis\tmodel\tmetric\nold\n")
    set_aside([mine, earlier], [])
    mine.write_text("analysis\tcontrast\tfeature\n")
    earlier.write_text("analysis\tmodel\tmetric\nnew\n")
    clear_replaced()
    assert [path.read_text()[:4] for path in Path("outdated").glob("*/*")] == ["gene"]
