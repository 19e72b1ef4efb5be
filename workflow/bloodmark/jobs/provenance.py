"""What a job's result rests on, beyond what Snakemake tracks."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from bloodmark.paths import PACKAGE, RESOURCES

# Patterns, since parsing every module would slow the start of each run.
IMPORT = re.compile(r"^\s*from bloodmark([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
IMPORT_BY_NAME = re.compile(r'import_module\(f"bloodmark\.(\w+)\.')
RESOURCE = re.compile(r'RESOURCES / "([^"]+)"')


@cache
def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def used_by(path: Path) -> list[Path]:
    """The package's modules and resources that this file names."""
    text = text_of(path)
    found = [RESOURCES / name for name in RESOURCE.findall(text)]
    for folder in IMPORT_BY_NAME.findall(text):
        found += (PACKAGE / folder).glob("*.py")
    for source, names in IMPORT.findall(text):
        place = PACKAGE.joinpath(*source.split("."))
        found += (
            [place / f"{name}.py" for name in re.findall(r"\w+", names)]
            if place.is_dir()
            else [place.with_suffix(".py")]
        )
    return [file for file in found if file.is_file()]


def code_of(job_module: str) -> set[Path]:
    """Every file that a module of bloodmark.jobs can reach."""
    reached: set[Path] = set()
    waiting = {PACKAGE / f"jobs/{job_module}.py"}
    while waiting:
        reached |= waiting
        waiting = {file for path in waiting for file in used_by(path)} - reached
    return reached


@cache
def code_hash(job_module: str) -> str:
    """So that an upgrade reruns just the jobs whose code it changed."""
    return hashlib.sha256("".join(sorted(map(text_of, code_of(job_module)))).encode()).hexdigest()[:12]


def fingerprint(paths: Iterable[Path | None]) -> list[tuple[int, int]]:
    """Sizes and times of users' files. Snakemake alone misses a file replaced by an older one."""
    found = [path.stat() for path in paths if path is not None and path.exists()]
    return [(status.st_size, status.st_mtime_ns) for status in found]
