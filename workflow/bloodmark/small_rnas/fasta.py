"""Reading a FASTA file of named sequences."""

import html
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bloodmark.errors import InputError
from bloodmark.io.text import bounded_lines, open_bytes

NOT_A_BASE = re.compile("[^ACGTNRYSWKMBDHV]")
CURE = "Give a FASTA file of DNA or RNA, such as miRBase's mature.fa."
CHECKED_LINES = 2000
MAX_BYTES = 100_000_000


def check_reference_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Give small RNAs, not a genome."
        )


def lines_of(path: Path, most: int | None) -> Iterator[str]:
    size = 0
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        lines = bounded_lines(text, path)
        # miRBase serves the files under /download/CURRENT/ as one paragraph of HTML.
        if stream.peek(3).startswith(b"<p>"):
            lines = iter(html.unescape(re.sub("</?p>|<br>", "\n", text.read(MAX_BYTES + 1))).splitlines())
        for line in islice(lines, most):
            check_reference_size(path, size := size + len(line))
            yield line


def read_fasta(path: Path, most_lines: int | None = None) -> list[tuple[list[str], str]]:
    """The words of each record's title, and its sequence as upper-case DNA.

    Biopython's parser cannot name a bad line, and importing it would slow every start of the workflow.
    """
    records: list[tuple[list[str], list[str]]] = []
    for number, line in enumerate(lines_of(path, most_lines), start=1):
        text = line.strip()
        if text.startswith(">"):
            if text == ">":
                raise InputError(f"{path}, line {number}: the record has no name. Put one after the '>'.")
            records.append((text[1:].split(), []))
        elif text and not text.startswith((";", "#")):
            if not records:
                raise InputError(f"{path}, line {number}: the first record does not start with '>'. {CURE}")
            bases = "".join(text.split()).upper().replace("U", "T")
            if stray := NOT_A_BASE.search(bases):
                raise InputError(f"{path}, line {number}: {stray[0]!r} is not a base. {CURE}")
            records[-1][1].append(bases)
    if not any(parts for _, parts in records):
        raise InputError(f"{path} holds no sequence. {CURE}")
    return [(words, "".join(parts)) for words, parts in records if parts]


def check_reference(path: Path) -> None:
    """Refuse the wrong kind of file before any work, from its start."""
    check_reference_size(path, path.stat().st_size)
    read_fasta(path, CHECKED_LINES)
