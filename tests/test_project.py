"""The layout and the docs keep their promises."""

import ast
import os
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import jsonschema
import pytest
import yaml
from helpers import bloodmark, snakemake

import write_config_docs
import write_schemas
from bloodmark.models.registry import MODELS
from bloodmark.paths import PACKAGE, ROOT

MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports_of(module):
    """The package's modules that it imports, at its top, in a function or for types alone."""
    package = module if MODULES[module].name == "__init__.py" else module.rpartition(".")[0]
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            named = (f"{source}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else source for name in named}
    return found & MODULES.keys()


@pytest.mark.parametrize("depth", [None, 2], ids=["modules", "top-level packages"])
def test_there_is_no_import_cycle(depth):
    def part(module):
        return ".".join(module.split(".")[:depth])

    needs = defaultdict(set)
    for module in MODULES:
        needs[part(module)] |= set(map(part, imports_of(module))) - {part(module)}
    order = list(TopologicalSorter(needs).static_order())  # a CycleError names the cycle
    assert order.index("bloodmark.errors") < order.index("bloodmark.cli")


@pytest.mark.slow
def test_planning_imports_nothing_heavy(tmp_path):
    # The worker imports what jobs need, in a process of its own.
    listing = {"PYTHONPROFILEIMPORTTIME": "1", "BLOODMARK_WORKER": "off"}
    plan = bloodmark("demo", "--out", tmp_path, "--", "--dry-run", env=os.environ | listing)
    imported = set(re.findall(r"\| +(\w+)$", plan.stderr, re.M))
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


def test_the_schemas_are_current():
    written = {path.name: path.read_text() for path in write_schemas.FOLDER.iterdir()}
    assert written == write_schemas.schemas(), "run scripts/write_schemas.py"


@pytest.fixture(scope="module")
def schema():
    return jsonschema.Draft202012Validator(
        yaml.safe_load((write_schemas.FOLDER / "config.schema.yaml").read_text())
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.stem)
def test_the_schema_accepts_every_shipped_config(schema, path):
    schema.validate(yaml.safe_load(path.read_bytes()))


@pytest.mark.parametrize("text", ["modles: [auto]", "models: [nonesuch]", "validation: {folds: many}"])
def test_the_schema_refuses_mistakes(schema, text):
    assert not schema.is_valid(yaml.safe_load(text))


@pytest.mark.slow
@pytest.mark.parametrize("study", ["simulate=demo", "samples=runs.csv"])
def test_snakemake_finds_no_lint(tmp_path, study):
    rows = "".join(f"SRR{number},{number % 2}\n" for number in range(1, 13))
    (tmp_path / "runs.csv").write_text(f"run,label\n{rows}")
    # Under conda the tools need not be installed, and linting makes no environment.
    tools = [] if "demo" in study else ["reads={engine: tools}", "--sdm", "conda"]
    result = snakemake("--lint", "--snakefile", ROOT / "Snakefile", "--config", study, *tools, cwd=tmp_path)
    assert "in a good condition" in result.stdout + result.stderr


def test_no_rule_tests_a_models_name():
    named = re.compile(rf"""["']({"|".join(MODELS)})["']""")
    files = [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk")]
    assert [(path.name, name) for path in files for name in named.findall(path.read_text())] == []
