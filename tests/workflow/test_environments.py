import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bloodmark.models.registry import MODELS
from bloodmark.paths import PACKAGE, ROOT
from write_envs import EXTRAS, HOST_ONLY

RULE_FILES = "\n".join(path.read_text() for path in sorted((ROOT / "workflow/rules").glob("*.smk")))
# A rule is its heading and every line below that is indented further.
RULES = [
    (found[2], found[0]) for found in re.finditer(r"^( *)rule ?(\w*):\n(?:\1 .*\n|\n)+", RULE_FILES, re.M)
]


def dependencies(name):
    return yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"]


def locked(extra):
    """What the lock installs for jobs, on any platform: name and version."""
    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    project = next(package for package in packages if package["name"] == "bloodmark")
    wanted = project["dependencies"] + project["optional-dependencies"].get(extra, [])
    found = set()
    while wanted:
        need = wanted.pop()
        for package in packages:
            key = (package["name"], package["version"])
            if (
                key == (need["name"], need.get("version", key[1]))
                and key[0] not in HOST_ONLY
                and key not in found
            ):
                found.add(key)
                wanted += package.get("dependencies", [])
    return found


@pytest.mark.parametrize("name", EXTRAS)
def test_environments_are_in_step_with_the_lock(name):
    pins = [Requirement(line) for line in dependencies(name)[-1]["pip"]]
    written = {(pin.name, str(pin.specifier).removeprefix("==")) for pin in pins}
    assert written == locked(name), "run scripts/write_envs.py"


def test_jobs_import_only_what_the_environments_hold():
    # Which modules a job loads depends on the registries, so all count but those that start jobs or write a sheet.
    before_jobs = {
        PACKAGE / "runtime/adapter.py",
        PACKAGE / "archive/metadata.py",
        PACKAGE / "archive/ncbi.py",
    }
    sources = set(PACKAGE.rglob("*.py")) - before_jobs
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    outside = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"bloodmark"}
    held, owners = {name for name, _ in locked("lstm")}, packages_distributions()
    assert {"numpy", "requests"} <= outside
    assert [
        name for name in outside if not held & set(map(canonicalize_name, owners.get(name, [name])))
    ] == []


def test_every_environment_that_is_named_exists_and_is_pinned():
    named = set(re.findall(r'environment\("(\w+)"\)', RULE_FILES)) | {
        m.extra for m in MODELS.values() if m.extra
    }
    assert named >= {"sra", "lstm"}
    for name in named | {"bloodmark"}:
        for package in dependencies(name):
            assert isinstance(package, dict) or re.fullmatch(r"[\w-]+=[\d.]+", package)


def test_every_job_states_its_environment_log_memory_and_time():
    jobs = [(name, text) for name, text in RULES if "shell:" in text]
    assert len(jobs) == len(re.findall(r"^ +shell:", RULE_FILES, re.M))
    needs = ("conda:", "log:", "mem_mb=", "runtime=")
    assert [(name, need) for name, text in jobs for need in needs if need not in text] == []


def test_both_profiles_group_the_same_rules_and_those_exist():
    slurm, cluster = (
        yaml.safe_load((ROOT / f"workflow/profiles/{name}/config.yaml").read_text())
        for name in ("slurm", "cluster")
    )
    assert (slurm["groups"], slurm["group-components"]) == (cluster["groups"], cluster["group-components"])
    assert slurm["groups"].keys() <= set(re.findall(r"^ *(?:rule|use rule \w+ as) (\w+)", RULE_FILES, re.M))
    assert slurm["group-components"].keys() == set(slurm["groups"].values())
