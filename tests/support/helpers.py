"""Running bloodmark as a user does."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

# Enough to reach a report, for tests that are about something else.
QUICK = ("--set", "validation.repeats=1", "--set", "validation.folds=3", "--set", "audit.permutations=0")


def bloodmark(*arguments, check=True, **options):
    command = [sys.executable, "-m", "bloodmark", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    if check:
        assert result.returncode == 0, result.stderr
    return result


def read_tsv(path):
    text = dict.fromkeys(["analysis", "model", "sample", "subject", "label", "predicted"], str)
    return pd.read_csv(path, sep="\t", dtype=text, keep_default_na=False, na_values=[""])


def require(*programs):
    """Skip where an outside program is absent; fail in CI, which installs them all."""
    for program in programs:
        if shutil.which(program) is None:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program} is not installed")
