"""What a rule needs from the machine: its software, memory and time."""

from pathlib import Path

from bloodmark.paths import ROOT


def environment(name="bloodmark"):
    return str(ROOT / f"envs/{name}.yaml")


def memory(base_mb, per_input_mb=0):
    return scaled(base_mb, per_input_mb)


def minutes(base, per_input_mb=0):
    return scaled(base, per_input_mb)


def scaled(base, per_input_mb):
    """A request that grows with the job's input, and doubles with each retry."""

    def request(wildcards, input, attempt):
        grown = per_input_mb * sum(map(megabytes, input)) if per_input_mb else 0
        return round((base + grown) * 2 ** (attempt - 1))

    return request


def megabytes(name):
    """Snakemake's own `input.size_mb` takes no account of what a directory holds."""
    path = Path(name)
    return sum(part.stat().st_size for part in (path, *path.rglob("*")) if part.is_file()) / 1e6
