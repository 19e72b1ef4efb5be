# What a rule needs from the machine: its software, memory and time.

import shlex
import shutil
import sys
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from bloodmark.paths import PACKAGE, ROOT

USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def lone_package():
    """A folder with only bloodmark in it. The packages installed beside it are built for another Python."""
    # Its record goes with it, since reports and saved models state the version.
    record = next(file for file in distribution("bloodmark").files if file.name == "METADATA").locate().parent
    folder = Path(".snakemake/bloodmark", sha256(bytes(PACKAGE) + bytes(record)).hexdigest()[:8]).resolve()
    for target in (PACKAGE, record):
        link_to(target, folder / target.name)
    return folder


def job_command():
    """Environments that hold Python name it in BLOODMARK_PYTHON. Those with only tools keep this one."""
    python, script = shlex.quote(sys.executable), shlex.quote(str(ROOT / "scripts/job.py"))
    if not USES_CONDA:
        return f"{python} {script}"
    return f"PYTHONPATH={shlex.quote(str(lone_package()))} ${{BLOODMARK_PYTHON:-{python}}} {script}"


# Rules refer to it by name, so that installing bloodmark elsewhere is no change of their code.
JOB_COMMAND = job_command()


def environment(name="bloodmark"):
    return str(ROOT / f"envs/{name}.yaml")


def missing_programs(*names):
    """Those that are neither on the PATH nor to be supplied by conda."""
    return [] if USES_CONDA else [name for name in names if shutil.which(name) is None]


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
