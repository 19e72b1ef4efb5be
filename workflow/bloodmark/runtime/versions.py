"""The stages of a run: where each one's jobs are, and what their results rest on beyond what Snakemake tracks."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from bloodmark.paths import PACKAGE, ROOT
from bloodmark.settings.models import ModelSettings


@dataclass(frozen=True)
class Stage:
    module: str  # in bloodmark; it holds the jobs' functions
    code: tuple[str, ...] = ()  # files and folders of the package or `resources/` whose edits rerun the jobs
    libraries: tuple[str, ...] = ()  # whose upgrades do


READING = ("io", "dataset.py", "matrices.py")
KITS = ("reads/kits.py", "io/spellings.py", "resources/kits.tsv")
TRIMMING = ("reads", "io/text.py", "io/numbers.py", "resources/small_rnas.fa", *KITS)
REFERENCE = ("small_rnas/reference.py", "small_rnas/fasta.py", "io/text.py", "resources/small_rnas.fa")
SPLITTING = (*READING, "settings", "study", "kinds", "preprocess", "validation", "models/splitting.py")
# A model that has a folder of its own is added by the jobs that fit it.
FITTING = (*SPLITTING, "storable.py", "models/*.py", "reads/table.py")
EVERYTHING = ("*.py", "*/", "resources/*")
NUMERICS = ("numpy", "scipy", "scikit-learn")

STAGES = {
    # A verified download is as good from any release.
    "fetch": Stage("archive.steps"),
    "mirbase": Stage("biomarkers.mirbase"),
    "simulate": Stage("simulate.steps", ("simulate", "io/tsv.py", *KITS, *REFERENCE)),
    "trim": Stage("reads.steps", TRIMMING),
    "tools": Stage("reads.tools.steps", TRIMMING),
    "count": Stage("features.steps", (*TRIMMING, *READING, "features", "small_rnas")),
    "small_rnas": Stage("small_rnas.steps", (*TRIMMING, *READING, "small_rnas")),
    "table": Stage("kinds._steps", (*READING, "tables", "kinds", "settings")),
    "split": Stage("validation.steps", SPLITTING, NUMERICS),
    "fit": Stage("validation.steps", FITTING, NUMERICS),
    "final": Stage("model_file.steps", (*FITTING, "model_file"), NUMERICS),
    "sweep": Stage("depth.steps", (*FITTING, "depth"), NUMERICS),
    "shuffle": Stage("audit.steps", (*FITTING, "audit/*.py"), NUMERICS),
    "audit": Stage("audit.steps", EVERYTHING, NUMERICS),
    "biomarkers": Stage("biomarkers.steps", EVERYTHING, NUMERICS),
    "report": Stage("report.steps", EVERYTHING, NUMERICS),
}


@cache
def files_of(pattern: str) -> list[Path]:
    found = sorted((ROOT if pattern.startswith("resources/") else PACKAGE).glob(pattern))
    return [file for path in found for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]


@cache
def digest(name: Path | str) -> bytes:
    """Of a file's contents, or of a library's version."""
    return hashlib.sha256(name.read_bytes() if isinstance(name, Path) else version(name).encode()).digest()


@cache
def code_version(code: tuple[str, ...], libraries: tuple[str, ...] = ()) -> str:
    parts = [*(file for pattern in code for file in files_of(pattern)), *libraries]
    return hashlib.sha256(b"".join(map(digest, parts))).hexdigest()[:12]


def model_code(models: Iterable[ModelSettings]) -> tuple[str, ...]:
    """The folders in `models/` that hold these models."""
    packages = {model.traits.builder.partition(":")[0].rpartition(".")[0] for model in models}
    return tuple(f"models/{package}" for package in sorted(packages - {""}))


def model_version(models: Iterable[ModelSettings]) -> str:
    return code_version(model_code(models))


def fingerprint(paths: Iterable[Path | None]) -> list[tuple[int, int]]:
    """Sizes and times of users' files. Snakemake alone misses a file replaced by an older one."""
    found = [path.stat() for path in paths if path is not None and path.exists()]
    return [(status.st_size, status.st_mtime_ns) for status in found]
