# How a rule calls into the package. docs/development.md shows a whole rule.

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from bloodmark.jobs.provenance import code_hash, fingerprint
from bloodmark.paths import ROOT, file_name

# (position, folder) of each part of the report. Rule files add theirs.
SECTIONS = []
# The saved Dataset of all the sheet's samples, from reads or from a table.
MATRIX = "features/matrix"
LINKS = Path("work/links")


wildcard_constraints:
    sample="[^/]+",
    analysis="[^/]+",
    model="[^/]+",


def job(name, rerun_on_upgrade=True):
    """The command that calls `module:function` of bloodmark.jobs with the `files` and `settings` params."""
    # Arguments go by standard input, because a large cohort's would not fit a command line.
    arguments = "printf '%s\\n' {params.files:q} {params.settings:q}"
    # Snakemake reruns a job whose command has changed.
    version = code_hash(name.split(":")[0]) if rerun_on_upgrade else ""
    return arguments + " | {JOB_COMMAND} " + f"{name} {version}" + " 2> >(tee {log:q} >&2)"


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


def files(wildcards, input, output, threads):
    return json.dumps({**{key: real_name(name) for key, name in input.items()}, **output, "threads": threads})


def settings(**values):
    """A job's other arguments: values, or functions of the wildcards. The job reruns when one changes."""

    def encode(wildcards):
        given = {name: value(wildcards) if callable(value) else value for name, value in values.items()}
        return json.dumps(given, default=plain)

    return encode


def plain(value):
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)


def analysis_of(wildcards):
    return study.analyses[wildcards.analysis]


def model_of(wildcards):
    return next(m for m in analysis_of(wildcards).models if file_name(m.name) == wildcards.model)


def sample_of(wildcards):
    return study.samples[wildcards.sample]


include: "resources.smk"
