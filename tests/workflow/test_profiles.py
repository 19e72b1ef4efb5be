"""The shipped profiles, without a scheduler. scripts/check_deployment.py runs them on a real SLURM."""

import os
import re
import subprocess
import sys

import pytest
from helpers import bloodmark, require

from bloodmark.paths import ROOT
from bloodmark.reads.tools import programs

pytestmark = pytest.mark.slow
SNAKEFILE = f"""
from bloodmark.runtime.adapter import SnakemakeRun

this_run = SnakemakeRun(workflow)

include: {str(ROOT / "workflow/rules/common.smk")!r}

rule needs_a_retry:
    input: "folder"
    output: "done"
    resources: mem_mb=scaled(1000, per_input_mb=10), runtime=scaled(5)
    shell: "test {{resources.mem_mb}} -gt 2000 && touch {{output}}"
"""
# A stand-in that records the request and runs the job's script, which is its last argument.
QSUB = """#!/bin/bash
echo "$@" >> requests
sh "${@: -1}" >> job.log 2>&1
echo $$
"""


def planned_groups(*command):
    plan = bloodmark(*command, "--", "--profile", "slurm", "--dry-run")
    return re.findall(r"Group job (\w+)", plan.stdout + plan.stderr)


def test_the_demos_48_samples_are_three_submissions(tmp_path):
    assert planned_groups("demo", "--out", tmp_path).count("samples") == 3


def test_a_submitted_download_that_is_not_kept_joins_its_trimming(tmp_path):
    (tmp_path / "runs.csv").write_text("run\nSRR1\n")
    study = ("--samples", tmp_path / "runs.csv", "--until", "features", "--out", tmp_path / "out")
    archive = ("--set", "archive.keep_downloads=false", "--set", "archive.on_login_node=false")
    plan = bloodmark("run", *study, *archive, "--", "--profile", "slurm", "--dry-run")
    # A group's jobs are indented.
    assert re.findall(r"^ +rule (\w+):", plan.stdout + plan.stderr, re.M) == [
        "collapse_reads",
        "download_run",
    ]


@pytest.mark.parametrize(
    "config", sorted(ROOT.glob("config/papers/*_simulated.yaml")), ids=lambda path: path.stem
)
def test_no_group_waits_for_itself(tmp_path, config):
    """Snakemake refuses such a group only on a cluster, and only in a study that has the jobs between."""
    assert {"folds", "sections"} <= set(planned_groups("run", "--config", config, "--out", tmp_path))


def test_each_sample_takes_the_tools_in_one_submission(tmp_path):
    require("fastqc", "seqkit", (programs.command("trimmomatic") or ["trimmomatic"])[0])
    settings = ("--set", "reads.engine=tools", "--set", "analyses.main.fragments.size=0.5")
    assert planned_groups("demo", "--out", tmp_path, *settings).count("samples") == 3


def test_requests_grow_with_the_input_and_double_on_retry(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/values").write_bytes(bytes(3_000_000))
    (tmp_path / "qsub").write_text(QSUB)
    (tmp_path / "qsub").chmod(0o755)
    command = [sys.executable, "-m", "snakemake", "--profile", ROOT / "workflow/profiles/cluster"]
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        [*command, "--seconds-between-status-checks", "1"], cwd=tmp_path, env=os.environ | path, check=True
    )
    requests = re.findall(r"mem_free=(\d+)M -l h_rt=(\d+)", (tmp_path / "requests").read_text())
    assert requests == [("1030", "300"), ("2060", "600")]
