"""The shipped profiles, without a scheduler. scripts/check_deployment.py runs them on a real SLURM."""

import os
import re
import subprocess
import sys

from bloodmark.paths import ROOT
from helpers import bloodmark

SNAKEFILE = f"""
include: {str(ROOT / "workflow/rules/common.smk")!r}

rule needs_a_retry:
    input: "folder"
    output: "done"
    resources: mem_mb=memory(1000, per_input_mb=10), runtime=minutes(5)
    shell: "test {{resources.mem_mb}} -gt 2000 && touch {{output}}"
"""
# A stand-in that records the request and runs the job's script, which is its last argument.
QSUB = """#!/bin/bash
echo "$@" >> requests
sh "${@: -1}" >> job.log 2>&1
echo $$
"""


def test_the_slurm_profile_plans_the_demo_in_groups(tmp_path):
    plan = bloodmark("demo", "--out", tmp_path, "--", "--profile", "slurm", "--dry-run")
    assert re.search(r"Group job samples", plan.stdout + plan.stderr)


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
