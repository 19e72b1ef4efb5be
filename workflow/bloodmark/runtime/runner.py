"""Calls a rule's function with the rule's files and settings, as the types that it declares."""

import gc
import inspect
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from pydantic import validate_call

from bloodmark.errors import InputError
from bloodmark.io.tsv import write_rows
from bloodmark.runtime.outdated import note_written
from bloodmark.runtime.versions import STAGES

ERRORS = Path("work/errors")


def use_one_thread() -> None:
    """Results must not depend on the number of cores, and sums do depend on BLAS's threads."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")


@contextmanager
def long_lived() -> Iterator[None]:
    """For imports. Searching libraries for garbage, as they load and ever after, is a quarter of a short job."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def load_job(name: str) -> Callable[..., None]:
    """From `stage:function`."""
    stage, function = name.split(":")
    with long_lived():
        return validate_call(resolve_name(f"bloodmark.{STAGES[stage].module}:{function}"))


def run_job(name: str, log: str) -> int:
    """Standard input holds the job's arguments, one JSON object per line. Returns its exit status."""
    start = time.perf_counter()
    given = {key: value for line in sys.stdin for key, value in json.loads(line).items()}
    outputs = given.pop("outputs", [])
    use_one_thread()
    work = load_job(name)
    if "threads" not in inspect.signature(work).parameters:
        del given["threads"]
    try:
        work(**given)
        note_written(Path(given[name]) for name in outputs if isinstance(given[name], str))
        write_usage(
            Path("benchmarks", log.partition("logs/")[2]).with_suffix(".tsv"), time.perf_counter() - start
        )
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        # Kept so that the workflow can repeat the cause last, below Snakemake's own account.
        ERRORS.mkdir(parents=True, exist_ok=True)
        (ERRORS / f"{os.uname().nodename}-{os.getpid()}.txt").write_text(str(error))
        return 1
    return 0


def write_usage(path: Path, seconds: float) -> None:
    """In the columns of Snakemake's `benchmark`, which would not see a job that the worker runs."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    processor = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    megabytes = max(usage.ru_maxrss for usage in usages) / (2**20 if sys.platform == "darwin" else 2**10)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_rows(["s", "max_rss", "cpu_time"], [[seconds, megabytes, processor]], path)
