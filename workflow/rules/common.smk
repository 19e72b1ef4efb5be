# How a rule calls into the package. docs/development.md shows a whole rule.

import json

from bloodmark.jobs.provenance import code_hash, fingerprint
from bloodmark.paths import ROOT, file_name

# (position, folder) of each part of the report. Rule files add theirs.
SECTIONS = []
# The saved Dataset of all the sheet's samples, from reads or from a table.
MATRIX = "features/matrix"


wildcard_constraints:
    sample="[^/]+",
    analysis="[^/]+",
    model="[^/]+",


def job(name):
    """The command that calls `module:function` of bloodmark.jobs with the `files` and `settings` params."""
    # Arguments go by standard input, because a large cohort's would not fit a command line.
    arguments = "printf '%s\\n' {params.files:q} {params.settings:q}"
    return arguments + " | {JOB_COMMAND} " + name + " 2> >(tee {log:q} >&2)"


def files(wildcards, input, output, threads):
    return json.dumps({**input, **output, "threads": threads})


def settings(*code, **values):
    """A job's other arguments: values, or functions of the wildcards.

    The job reruns when one of them changes, or the `code` that it names (modules or subpackages) does.
    """

    def encode(wildcards):
        given = {name: value(wildcards) if callable(value) else value for name, value in values.items()}
        return json.dumps({**given, "code": code_hash(*code)}, default=plain)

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
