"""Running bloodmark as a user does."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from bloodmark import cli

# Enough to reach a report, for tests that are about something else.
QUICK = ("--set", "validation.repeats=1", "--set", "validation.folds=3", "--set", "audit.permutations=0")


def run_module(name, *arguments, check=True, **options):
    command = [sys.executable, "-m", name, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    if check:
        assert result.returncode == 0, result.stdout + result.stderr
    return result


def bloodmark(*arguments, **options):
    return run_module("bloodmark", *arguments, **options)


def snakemake(*arguments, **options):
    return run_module("snakemake", *arguments, **options)


def refusal(*arguments):
    """The message with which the command stops, run in this process."""
    with pytest.raises(SystemExit) as stop:
        cli.main(list(map(str, arguments)))
    assert isinstance(stop.value.code, str)
    return stop.value.code


def jobs_of(plan):
    """How many jobs of each rule a dry run lists."""
    return {rule: int(jobs) for rule, jobs in re.findall(r"^(\w+) +(\d+)$", plan.stdout + plan.stderr, re.M)}


def read_tsv(path):
    text = dict.fromkeys(["analysis", "model", "sample", "subject", "label", "predicted"], str)
    return pd.read_csv(path, sep="\t", dtype=text, keep_default_na=False, na_values=[""])


def require(*programs):
    """Skip where an outside program is absent; fail in CI, which installs them all."""
    for program in programs:
        if shutil.which(program) is None:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program} is not installed")
