# How a rule calls into the package, and what it asks of the machine. docs/development.md shows a whole rule.

import json
import os
import shlex
import sys
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from pydantic_core import to_jsonable_python

from bloodmark.paths import PACKAGE, ROOT
from bloodmark.runtime.versions import STAGES, code_version, fingerprint, model_version

LINKS = Path("work", "links")


def job(name, after=""):
    """The command that calls `stage:function` with the rule's named files and its `arguments`, `after` others."""
    stage = STAGES[name.split(":")[0]]
    # Snakemake reruns a job whose command has changed, so the command holds the version of the stage's code.
    command = f"{{params.launcher}} {name} {{log:q}} {code_version(stage.code, stage.libraries)}"
    # Arguments go by standard input, because a large cohort's would not fit a command line.
    return f"{after}printf '%s\\n' {{params.files:q}} {{params.settings:q}} | {command} 2> >(tee -a {{log:q}} >&2)"


def arguments(tracked=True, hints=None, **values):
    """A job's params. Each value may be a function of the wildcards. The job reruns when a tracked one changes.

    `hints` are further arguments, which are never tracked.
    """

    def named_files(wildcards, input, output, threads):
        given = {key: real_name(name) for key, name in input.items() if name} | (hints or {})
        return json.dumps(given | dict(output.items()) | {"threads": threads, "outputs": list(output.keys())})

    def settings(wildcards):
        given = {name: value(wildcards) if callable(value) else value for name, value in values.items()}
        return json.dumps(to_jsonable_python(given))

    # Snakemake does not track a param that takes `input`.
    return {
        "settings": settings if tracked else lambda wildcards, input: settings(wildcards),
        "files": named_files,
        "launcher": lambda wildcards, input: LAUNCHER,
    }


def user_file(path):
    """A user's path, or none, as a rule's input. Snakemake would fill in `{name}` or `<name>`, so those get a link."""
    if path is None or not {"{", "<"} & set(str(path)):
        return str(path) if path else []
    return str(link_to(path, LINKS / sha256(bytes(path)).hexdigest()[:16]))


def link_to(target, link):
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)
    return link


def real_name(name):
    if not isinstance(name, str):
        return list(map(real_name, name))
    return os.readlink(name) if name.startswith(str(LINKS)) else name


def folder_of_package_alone():
    """For conda's Python. The packages installed beside bloodmark are built for another."""
    # Its record goes with it, since reports and saved models state the version.
    record = next(file for file in distribution("bloodmark").files if file.name == "METADATA").locate().parent
    folder = Path(".snakemake", "bloodmark", sha256(bytes(PACKAGE) + bytes(record)).hexdigest()[:8]).resolve()
    for target in (PACKAGE, record):
        link_to(target, folder / target.name)
    return folder


LAUNCHER = shlex.join([sys.executable, str(ROOT / "scripts" / "job.py")])
if this_run.uses_conda:
    # Environments that hold Python name it in BLOODMARK_PYTHON. Those with only tools keep this one.
    LAUNCHER = "PYTHONPATH={} ${{BLOODMARK_PYTHON:-{}}} {}".format(
        *map(shlex.quote, [str(folder_of_package_alone()), *shlex.split(LAUNCHER)])
    )


def environment(name="bloodmark"):
    return str(ROOT / "envs" / f"{name}.yaml")


def environment_for(models):
    return environment(next(filter(None, (model.traits.extra for model in models)), "bloodmark"))


def scaled(base, per_input_mb=0):
    """A request for memory or time that grows with the job's input, and doubles with each retry."""

    def request(wildcards, input, attempt):
        grown = per_input_mb * sum(map(megabytes, input)) if per_input_mb else 0
        return round((base + grown) * 2 ** (attempt - 1))

    return request


def megabytes(name):
    """Snakemake's own `input.size_mb` takes no account of what a directory holds."""
    path = Path(name)
    return sum(part.stat().st_size for part in (path, *path.glob("*")) if part.is_file()) / 1e6
