"""The layout and the docs keep their promises."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import write_config_docs
from bloodmark.runtime.versions import code_of
from bloodmark.paths import PACKAGE, RESOURCES, ROOT

LAYERS = [
    {"errors", "paths", "tsv", "dataset"},
    {"study"},
    {"archive", "reads", "tables"},
    {"models"},
    {"evaluation"},
    {"report"},
    {"jobs", "simulate"},
    {"lifecycle", "launch", "prediction", "cli", "__main__", "__init__"},
]
# Reading a config needs the names of the models and the simulated cohorts, which import nothing of the science.
BY_NAME_ONLY = {"bloodmark.models.registry", "bloodmark"}


def test_imports_flow_one_way():
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    upward = [
        (str(path.relative_to(PACKAGE)), node.module)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom)
        and node.module.startswith("bloodmark")
        and node.module not in BY_NAME_ONLY
        if height[node.module.split(".")[1]] > height[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    ]
    assert not upward


def test_planning_imports_nothing_heavy(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "bloodmark",
        "demo",
        "--out",
        tmp_path,
        "--",
        "--dry-run",
    ]
    imported = set(
        re.findall(
            r"\| +(\w+)$", subprocess.run(command, capture_output=True, text=True, check=True).stderr, re.M
        )
    )
    assert "pydantic" in imported
    # Snakemake's SLURM plugin imports pandas whatever the workflow does.
    assert not imported & {"sklearn", "scipy", "numba", "matplotlib", "tensorflow"}


def test_the_config_reference_is_current():
    assert write_config_docs.PAGE.read_text() == write_config_docs.page(), "run scripts/write_config_docs.py"


def test_links_in_the_docs_lead_somewhere():
    broken = [
        (page.name, target)
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert not broken


def test_a_job_is_versioned_by_all_the_code_that_it_loads_and_no_more():
    listing = "import sys, bloodmark.biomarkers.steps\nfor m in list(sys.modules.values()): print(vars(m).get('__file__'))"
    files = map(Path, subprocess.check_output([sys.executable, "-c", listing], text=True).splitlines())
    loaded = {file for file in files if file.is_relative_to(PACKAGE) and file.name != "__init__.py"}
    assert len(loaded) > 20
    assert loaded | {RESOURCES / "figures.mplstyle", PACKAGE / "models/mlp.py"} <= code_of("biomarkers")
    assert not {"models", "report", "evaluation"} & {file.parent.name for file in code_of("reads")}
