"""Jobs that the worker forks behave as processes of their own would, and never outlive their run."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest
from archive_server import Archive, Reply
from helpers import read_tsv

from bloodmark.paths import ROOT
from bloodmark.runtime.runner import ERRORS
from bloodmark.runtime.worker import WORKERS, start_worker, stop_worker
from check_faults import survivors

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a worker")
TABLE_JOB = """{"tables": ["table.csv"], "matrix": "matrix", "table": "qc.tsv", "qc": "qc.json", "threads": 1}
{"kind": "analytes", "samples": ["a", "b"], "reading": {}, "genotypes": {}}
"""


@pytest.fixture(scope="module")
def worker():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("BLOODMARK_WORKER", raising=False)
        start_worker(analyses=False)
        yield psutil.Process(WORKERS[0].pid)
        stop_worker()


def run_job(folder, name, arguments, **variables):
    command = [sys.executable, ROOT / "scripts/job.py", name, "logs/read/a.log"]
    options = {
        "cwd": folder,
        "env": os.environ | variables,
        "capture_output": True,
        "text": True,
        "timeout": 120,
    }
    return subprocess.run(command, input=arguments, **options)


@pytest.mark.xdist_group("worker")
@pytest.mark.parametrize("variables", [{}, {"BLOODMARK_WORKER": "off"}], ids=["forked", "alone"])
def test_a_jobs_files_messages_and_status_come_through(worker, tmp_path, variables):
    (tmp_path / "table.csv").write_text("sample,x,y\na,1,2\nother,3,4\n")
    refused = run_job(tmp_path, "table:read_table_files", TABLE_JOB, **variables)
    [cause] = (tmp_path / ERRORS).iterdir()
    assert (refused.returncode, refused.stderr) == (1, f"Error: {cause.read_text()}\n")
    assert "'b'" in refused.stderr

    crashed = run_job(tmp_path, "table:no_such_function", TABLE_JOB, **variables)
    assert crashed.returncode == 1
    assert "Traceback" in crashed.stderr and "no_such_function" in crashed.stderr

    (tmp_path / "table.csv").write_text("sample,x,y\na,1,2\nb,3,4\n")
    assert run_job(tmp_path, "table:read_table_files", TABLE_JOB, **variables).returncode == 0
    assert list(read_tsv(tmp_path / "qc.tsv")["sample"]) == ["a", "b"]
    assert read_tsv(tmp_path / "benchmarks/read/a.tsv")["max_rss"][0] > 10


def started(parent, word):
    """The Python processes below `parent` that have this word in their command, parents first."""
    found = [child for child in parent.children(recursive=True) if word in " ".join(child.cmdline()[1:4])]
    return [child for child in found if "python" in child.name()]


@pytest.fixture
def run(tmp_path):
    """A run in a session of its own, whose one job is waiting for the archive's answer."""
    asked, answer = threading.Event(), threading.Event()

    def hold(reply):
        asked.set()
        answer.wait(120)
        return Reply(status=404)

    (tmp_path / "runs.csv").write_text("run\nSRR1\n")
    with Archive() as archive, (tmp_path / "printed").open("w") as printed:
        archive.faults["filereport"] = [hold]
        command = [sys.executable, "-m", "bloodmark", "run", "--samples", "runs.csv", "--until", "features"]
        variables = {key: value for key, value in os.environ.items() if key != "BLOODMARK_WORKER"}
        with subprocess.Popen(
            [*command, *archive.options, "--set", "archive.attempts=1"],
            cwd=tmp_path,
            env=variables | {"no_proxy": "127.0.0.1"},
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        ) as snakemake:
            try:
                assert asked.wait(120)
                parent = psutil.Process(snakemake.pid)
                [client], [worker, job] = (
                    started(parent, "job.py"),
                    started(parent, "bloodmark.runtime.worker"),
                )
                yield SimpleNamespace(
                    snakemake=snakemake, client=client, worker=worker, job=job, answer=answer
                )
            finally:
                answer.set()
                with suppress(ProcessLookupError):
                    os.killpg(snakemake.pid, signal.SIGKILL)


@pytest.mark.slow
def test_the_work_is_done_in_a_fork_of_the_worker_and_its_failure_ends_the_run(run, tmp_path):
    assert (run.job.ppid(), run.worker.ppid()) == (run.worker.pid, run.snakemake.pid)
    run.answer.set()
    assert run.snakemake.wait(120) == 1
    [cause] = (tmp_path / "results" / ERRORS).iterdir()
    assert cause.stem.endswith(f"-{run.job.pid}")
    assert "SRR1" in cause.read_text()
    assert cause.read_text() in (tmp_path / "results/logs/locate_runs.log").read_text()
    assert cause.read_text() in (tmp_path / "printed").read_text().splitlines()[-2]
    assert not survivors(run.snakemake.pid)


@pytest.mark.slow
@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["Snakemake alone", "its process group"])
def test_a_killed_run_leaves_no_worker_or_job(run, kill):
    assert {os.getsid(process.pid) for process in (run.worker, run.job, run.client)} == {run.snakemake.pid}
    kill(run.snakemake.pid, signal.SIGKILL)
    assert not survivors(run.snakemake.pid)


@pytest.mark.slow
def test_a_killed_client_ends_its_job(run):
    # Snakemake is held, since at its own end it would take the worker and the job along.
    run.snakemake.send_signal(signal.SIGSTOP)
    run.client.kill()
    run.job.wait(30)
    assert run.worker.status() != psutil.STATUS_ZOMBIE
    run.snakemake.send_signal(signal.SIGCONT)
    assert run.snakemake.wait(120) == 1


@pytest.mark.slow
def test_a_killed_job_fails_its_rule_and_says_so(run, tmp_path):
    run.job.kill()
    assert run.snakemake.wait(120) == 1
    assert "the job was killed" in (tmp_path / "results/logs/locate_runs.log").read_text()
