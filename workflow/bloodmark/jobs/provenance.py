"""What a job's result rests on, beyond what Snakemake tracks."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from bloodmark.paths import PACKAGE


@cache
def code_hash(*parts: str) -> str:
    """A digest of these modules or subpackages, so that an upgrade reruns only the stages that it changed."""
    digest = hashlib.sha256()
    for part in parts:
        place = PACKAGE / part.replace(".", "/")
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place.with_suffix(".py")]:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def fingerprint(paths: Iterable[Path | None]) -> list[tuple[int, int]]:
    """Sizes and times of users' files. Snakemake alone misses a file replaced by an older one."""
    found = [path.stat() for path in paths if path is not None and path.exists()]
    return [(status.st_size, status.st_mtime_ns) for status in found]
