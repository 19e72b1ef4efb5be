"""The first reads of a run, without downloading the rest."""

import io
import math
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from bloodmark.archive.download import chunks, partial_of
from bloodmark.archive.web import TransientError, retry
from bloodmark.reads.options import first_reads
from bloodmark.settings.archive import ArchiveSettings

READS_PER_WRITE = 500
DAMAGE: Any = (igzip.BadGzipFile, isal_zlib.error, EOFError)


class ChunkReader(io.RawIOBase):
    """Chunks as a file that counts what was taken from it."""

    def __init__(self, source: Iterator[bytes]) -> None:
        self.source, self.rest, self.taken = source, b"", 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.rest or next(self.source, b"")
        count = min(len(buffer), len(chunk))
        buffer[:count], self.rest = chunk[:count], chunk[count:]
        self.taken += count
        return count


def download_prefix(
    url: str, target: Path, settings: ArchiveSettings, first: float, size: int, reads: int | None
) -> None:
    """Write whole records. A fraction of a run with no read count is that fraction of its bytes."""
    by_bytes = first < 1 and not reads
    most_lines = math.inf if by_bytes else 4 * first_reads(first, lambda: reads or 0)
    most_bytes = first * size if by_bytes else math.inf
    partial = partial_of(target)

    def attempt() -> None:
        with closing(chunks(url, settings, size)) as source:
            try:
                copy_records(ChunkReader(source), partial, most_lines, most_bytes)
            except DAMAGE as error:
                raise TransientError(f"the file is not sound gzip ({error})") from error

    try:
        retry(attempt, f"Downloading {url}", settings)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def copy_records(source: ChunkReader, target: Path, most_lines: float, most_bytes: float) -> None:
    copied = 0
    with (
        igzip.IGzipFile(fileobj=source, mode="rb") as packed,
        igzip.open(target, "wb", compresslevel=1) as out,
    ):
        # Iterating over the gzip file itself would cost a Python call a line.
        reader = io.BufferedReader(packed)
        while lines := list(islice(reader, int(min(4 * READS_PER_WRITE, most_lines - copied)))):
            if len(lines) % 4 or not all(name.startswith(b"@") for name in lines[::4]):
                raise TransientError(f"the file is not FASTQ after read {copied // 4:,}")
            out.write(b"".join(lines))
            copied += len(lines)
            if source.taken >= most_bytes:
                break
