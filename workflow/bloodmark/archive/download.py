"""Whole files, resumed where they broke off and given their name only once they are verified."""

import hashlib
import re
from collections.abc import Generator
from pathlib import Path

import requests

from bloodmark.archive.web import (
    Backoff,
    TransientError,
    WebPageError,
    check_status,
    connection_faults,
    retry,
)
from bloodmark.settings.archive import ArchiveSettings

CHUNK = 1 << 15
# The body decides, since servers also give real files the type text/html.
WEB_PAGE = re.compile(rb"\s*<(!doctype html|html|head|\?xml)", re.IGNORECASE)


def partial_of(target: Path) -> Path:
    return target.with_name(target.name + ".partial")


def download(
    url: str, target: Path, settings: ArchiveSettings, md5: str | None = None, size: int | None = None
) -> None:
    what = f"Downloading {url}"
    partial = partial_of(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if md5 is None or size is None:
        # Nothing could show that what an earlier command left belongs to this file.
        partial.unlink(missing_ok=True)

    def attempt() -> None:
        with partial.open("a+b") as stream:
            stream.seek(0)
            digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
            for chunk in chunks(url, settings, size, start=stream.tell()):
                stream.write(chunk)
                digest.update(chunk)
        if md5 is not None and digest.hexdigest() != md5.lower():
            partial.unlink()
            raise TransientError(f"the file's MD5 is {digest.hexdigest()}, not the listed {md5}")

    retry(attempt, what, settings)
    partial.replace(target)


def chunks(
    url: str, settings: ArchiveSettings, size: int | None, start: int = 0
) -> Generator[bytes, None, None]:
    """The file's bytes from `start` on, over as many connections as it takes."""
    backoff = Backoff(f"Downloading {url}", settings)
    position = start
    while size is None or position < size:
        try:
            for chunk in one_connection(url, position, settings.timeout, backoff.what):
                position += len(chunk)
                backoff.failures = 0
                yield chunk
                # A reply that never ends must not fill the disk. The checksum will refuse what was kept.
                if size is not None and position > size:
                    return
            if size is None:
                return
            if position < size:
                raise TransientError(f"the file ended after {position:,} of {size:,} bytes")
        except TransientError as fault:
            backoff.wait_or_give_up(fault)


def one_connection(url: str, start: int, timeout: float, what: str) -> Generator[bytes, None, None]:
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={start}-"} if start else {})}
    with connection_faults(), requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            raise TransientError(f"the server's file is shorter than listed: it has no byte {start:,}")
        check_status(response, what)
        # A server that ignores Range sends everything again.
        repeated = 0 if response.status_code == requests.codes.partial_content else start
        # Undecoded, because some servers declare a .gz file's own compression as Content-Encoding.
        for number, chunk in enumerate(response.raw.stream(CHUNK, decode_content=False)):
            if number == 0 and WEB_PAGE.match(chunk):
                raise WebPageError("the server sent a web page instead of the file")
            if repeated < len(chunk):
                yield chunk[repeated:]
            repeated = max(0, repeated - len(chunk))
