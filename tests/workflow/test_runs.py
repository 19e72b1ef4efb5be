"""Whole runs on a small simulated table, with awkward names and mishaps."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv, refusal, run_module

from bloodmark.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("runs")]

IDS = [
    "007",
    "7",
    "1e3",
    "NA",
    "a b",
    "it's",
    'say "x"',
    "a/b",
    "..",
    "{sample}",
    "$(touch made)",
    "<b>é</b>",
]
CLASSES = ("<script>x</script>", "a/b {c} $d$")
SETTINGS = (*QUICK, "--set", "analyses={'../a b': {}}", "--models", "logistic")
SCORES = ("metrics.tsv", "predictions.tsv", "test_predictions.tsv")


def tables(out, names=(*SCORES, "biomarkers.tsv", "audit.tsv")):
    return {name: (out / name).read_text() for name in names}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    data = cohort(36, effect=1.5, classes=CLASSES)
    data.sheet.loc[: len(IDS) - 1, "sample"] = IDS
    data.sheet.loc[30:, "split"] = "test"
    data = replace(
        data, samples=data.sheet["sample"].to_numpy(), features=np.array(["=1+1", *data.features[1:]])
    )
    folder = tmp_path_factory.mktemp("runs") / "my {study} $HOME's"
    arguments = write_study(data, folder)
    bloodmark("run", *arguments, *SETTINGS, "--out", folder / "out", "--cores", 2)
    return arguments, folder / "out"


def test_users_text_stays_text(study):
    out = study[1]
    predictions = read_tsv(out / "predictions.tsv")
    assert set(IDS) <= set(predictions["sample"])
    assert set(predictions["label"]) == set(CLASSES)
    assert set(predictions["analysis"]) == {"../a b"}
    assert "<script>" not in (out / "report.html").read_text()
    assert "'=1+1" in set(read_tsv(out / "biomarkers.tsv")["feature"])
    assert not list(out.parent.rglob("made"))


def test_the_test_split_has_files_of_its_own(study):
    tested = set(read_tsv(study[1] / "test_predictions.tsv")["sample"])
    assert len(tested) == 6
    assert not tested & set(read_tsv(study[1] / "predictions.tsv")["sample"])


def test_a_killed_run_on_other_cores_and_jobs_ends_with_the_same_tables(study, tmp_path):
    arguments = ["run", *study[0], *SETTINGS, "--set", "validation.jobs=2", "--out", tmp_path, "--cores", 1]
    command = [sys.executable, "-m", "bloodmark", *map(str, arguments)]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob("logs/cross_validate/*/*/*.log")):
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    bloodmark(*arguments)
    assert tables(tmp_path) == tables(study[1])


def test_without_the_worker_the_tables_are_the_same(study, tmp_path):
    """Each job then imports its libraries, so this stops at the scores. check_deployment.py goes to the report."""
    alone = os.environ | {"BLOODMARK_WORKER": "off"}
    bloodmark("run", *study[0], *SETTINGS, "--out", tmp_path, "--", "--until", "gather_scores", env=alone)
    assert tables(tmp_path, SCORES) == tables(study[1], SCORES)


def test_a_table_replaced_by_an_older_file_is_read_again(study, tmp_path):
    arguments = write_study(cohort(seed=1), tmp_path / "in")
    command = ["run", *arguments, "--until", "features", "--out", tmp_path / "out"]
    bloodmark(*command)
    before = np.load(tmp_path / "out/features/matrix/values.npy")
    write_study(cohort(seed=2), tmp_path / "old")
    shutil.copy(tmp_path / "old/table.tsv", tmp_path / "in/table.tsv")
    os.utime(tmp_path / "in/table.tsv", (10**9, 10**9))
    bloodmark(*command)
    assert not np.allclose(before, np.load(tmp_path / "out/features/matrix/values.npy"))


def test_a_second_run_in_one_folder_is_refused(study):
    with (study[1] / ".bloodmark.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is at work" in refusal("run", *study[0], *SETTINGS, "--out", study[1])


def test_a_users_own_files_are_not_replaced(study, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/mine.png").touch()
    assert "already holds 'figures'" in refusal("run", *study[0], "--out", tmp_path)
    assert (tmp_path / "figures/mine.png").exists()


def test_labels_are_needed_for_a_report_but_not_for_features(tmp_path):
    data = cohort()
    del data.sheet["label"]
    arguments = [*write_study(data, tmp_path), "--out", tmp_path / "out"]
    assert "no column 'label' to predict" in refusal("run", *arguments)
    bloodmark("run", *arguments, "--until", "features")
    assert len(read_tsv(tmp_path / "out/qc.tsv")) == len(data)


@pytest.mark.parametrize("command", ["bloodmark", "snakemake"])
def test_the_cause_of_a_failed_job_comes_last(command, tmp_path):
    arguments = write_study(cohort(), tmp_path)
    table = tmp_path / "table.tsv"
    table.write_text(table.read_text().replace("\ns3\t", "\nother\t"))
    config = [f"samples={arguments[1]}", f"table={table}", "kind=analytes", f"out={tmp_path / 'out'}"]
    words = {
        "bloodmark": ["run", *arguments, "--out", tmp_path / "out", "--until", "features"],
        "snakemake": ["features", "--cores", "1", "--config", *config],
    }[command]
    result = run_module(command, *words, cwd=ROOT, check=False)
    assert result.returncode != 0
    assert "'s3'" in result.stderr.splitlines()[-2]
    assert not (tmp_path / "out/qc.tsv").exists()
