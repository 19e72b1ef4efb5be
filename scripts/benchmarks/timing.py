"""What every benchmark measures and returns."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    task: str
    ours_seconds: float
    baseline: str
    baseline_seconds: float
    note: str = ""


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run_command(argv: Sequence[object], **options: Any) -> tuple[float, float]:
    """Wall seconds, and the peak memory in MB of the largest single process that it started."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in argv], stdout=output, stderr=output, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{argv} failed:\n{output.read()[-3000:]}")
    return seconds, usage.ru_maxrss / 1024
