"""Put a run through mishaps, and check that each rerun ends with the tables of a clean run.

The full disk needs the right to mount a tmpfs (root, or `unshare -Urm python scripts/check_faults.py`).
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from bloodmark.io.tsv import write_rows
from bloodmark.paths import PACKAGE, ROOT
from bloodmark.simulate import demo

TABLES = ("qc.tsv", "metrics.tsv", "predictions.tsv", "biomarkers.tsv", "audit.tsv")
SAMPLES = 24


class Trial:
    """A simulated study, and the tables of its undisturbed run."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.rows = demo.sheet(1)[:SAMPLES]
        write_rows(self.rows[0], [list(row.values()) for row in self.rows], folder / "samples.tsv")
        demo.write(folder, self.rows, 1)
        start = time.perf_counter()
        self.clean = self.finish(folder / "clean")
        self.seconds = time.perf_counter() - start

    def start(self, out: Path, **environment: str) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "bloodmark", "run", "--samples", str(self.folder / "samples.tsv")]
        command += [
            "--out",
            str(out),
            "--cores",
            "2",
            "--set",
            "validation.repeats=1",
            "--set",
            "audit.permutations=19",
        ]
        return subprocess.Popen(
            [*command, "--", "--quiet", "rules"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            env=os.environ | environment,
        )

    def finish(self, out: Path, **environment: str) -> dict[str, str]:
        process = self.start(out, **environment)
        messages = process.communicate()[1]
        assert process.returncode == 0, messages
        return {name: (out / name).read_text() for name in TABLES}


def trimmed_at(out: Path) -> dict[str, int]:
    return {path.name: path.stat().st_mtime_ns for path in out.glob("sequences/*.parquet")}


def survivors(session: int) -> list[str]:
    """The commands of a killed run that are still there after a few seconds: its worker, jobs or their clients."""
    deadline = time.monotonic() + 10
    while True:
        left = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):  # it ended meanwhile
                if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                    left.append(" ".join(process.cmdline()))
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.05)


def kills(trial: Trial, count: int) -> str:
    """Runs are killed again and again; each that gets to its end is compared, and a new one begun."""
    rng, killed, finished = random.Random(1), 0, 0
    while killed < count:
        out = trial.folder / f"killed{finished}"
        while killed < count:
            process = trial.start(out)
            with suppress(subprocess.TimeoutExpired):
                messages = process.communicate(timeout=rng.uniform(0.5, trial.seconds / 2))[1]
                assert process.returncode == 0, messages
                break
            os.killpg(process.pid, signal.SIGKILL)
            assert not (left := survivors(process.pid)), left
            process.communicate()
            killed += 1
        assert trial.finish(out) == trial.clean
        finished += 1
    return f"{killed} kills over {finished} runs; no worker or job left"


def full_disk(trial: Trial) -> str:
    disk = trial.folder / "disk"
    disk.mkdir()
    needed = sum(path.stat().st_size for path in (trial.folder / "clean").rglob("*"))
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={needed // 8}", "tmpfs", disk], check=True)
    try:
        for size in (needed // 2, needed * 4):
            process = trial.start(disk / "out")
            messages = process.communicate()[1]
            assert process.returncode != 0 and "No space left" in messages, messages
            subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)
        assert trial.finish(disk / "out") == trial.clean
    finally:
        subprocess.run(["umount", disk], check=True)
    return "filled twice"


def two_runs(trial: Trial) -> str:
    out = trial.folder / "twice"
    pair = [trial.start(out), trial.start(out)]
    messages = "".join(process.communicate()[1] for process in pair)
    assert sorted(process.returncode for process in pair) == [0, 1] and "Another run" in messages, messages
    assert trial.finish(out) == trial.clean
    return "one refused, the other finished"


def replaced_input(trial: Trial) -> str:
    out, reads = trial.folder / "replaced", trial.folder / trial.rows[0]["reads"]
    right = reads.read_bytes()
    reads.write_bytes((trial.folder / trial.rows[-1]["reads"]).read_bytes())
    assert trial.finish(out) != trial.clean
    before = trimmed_at(out)
    reads.write_bytes(right)
    os.utime(reads, (10**9, 10**9))
    assert trial.finish(out) == trial.clean
    assert len(trimmed_at(out).items() - before.items()) == 1
    return "by an older file; one sample trimmed again"


def copy_package(folder: Path) -> Path:
    """A copy to edit, in a checkout of links. With its parent on PYTHONPATH, it is the one that runs."""
    copy = shutil.copytree(PACKAGE, folder / "workflow/bloodmark", ignore=shutil.ignore_patterns("shipped"))
    for name in (
        "Snakefile",
        "workflow/rules",
        "workflow/profiles",
        "config",
        "envs",
        "resources",
        "scripts",
    ):
        (folder / name).symlink_to(ROOT / name)
    return copy


def upgrade(trial: Trial) -> str:
    """An older release is played by a copy of the package whose scores are wrong."""
    older = copy_package(trial.folder / "older")
    scoring = older / "validation/scoring.py"
    scoring.write_text(scoring.read_text().replace("found - positives / 2", "found / 2"))
    out = trial.folder / "upgraded"
    assert trial.finish(out, PYTHONPATH=str(older.parent)) != trial.clean
    before = trimmed_at(out)
    assert trial.finish(out) == trial.clean
    assert trimmed_at(out) == before
    return "scores made again, reads not"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "faults", nargs="*", help="kills, two_runs, replaced_input, upgrade, full_disk (default: all)"
    )
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    checks: dict[str, Callable[[Trial], str]] = {"kills": lambda trial: kills(trial, options.kills)}
    checks |= {check.__name__: check for check in (two_runs, replaced_input, upgrade, full_disk)}
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(Path(scratch))
        for name in options.faults or checks:
            print(f"{name}: same tables as a clean run ({checks[name](trial)})", flush=True)


if __name__ == "__main__":
    main()
