"""Reading a FASTA file of named sequences."""

import re
import zlib
from collections.abc import Iterator
from itertools import islice
from lzma import LZMAError
from pathlib import Path

from xopen import xopen

from bloodmark.errors import InputError

NOT_A_BASE = re.compile("[^ACGTNRYSWKMBDHV]")
CURE = "Give a FASTA file of DNA or RNA, such as miRBase's mature.fa."
CHECKED_LINES = 2000


def lines_of(path: Path, most: int | None = None) -> Iterator[str]:
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as stream:
            yield from islice(stream, most)
    except (UnicodeError, EOFError, OSError, zlib.error, LZMAError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text ({error}). {CURE}") from None


def read_reference(path: Path, most_lines: int | None = None) -> list[tuple[str, str]]:
    """Each record's first word, and its sequence as upper-case DNA.

    Biopython's parser cannot name a bad line, and importing it would slow every start of the workflow.
    """
    records: list[tuple[str, list[str]]] = []
    for number, line in enumerate(lines_of(path, most_lines), start=1):
        place, text = f"{path}, line {number}", line.strip()
        if text.startswith(">"):
            if text == ">":
                raise InputError(f"{place}: the record has no name. Put one after the '>'.")
            records.append((text[1:].split()[0], []))
        elif text and not text.startswith((";", "#")):
            if not records:
                raise InputError(f"{place}: the first record does not start with '>'. {CURE}")
            bases = "".join(text.split()).upper().replace("U", "T")
            if stray := NOT_A_BASE.search(bases):
                raise InputError(f"{place}: {stray[0]!r} is not a base. {CURE}")
            records[-1][1].append(bases)
    if not any(parts for _, parts in records):
        raise InputError(f"{path} holds no sequence. {CURE}")
    return [(name, "".join(parts)) for name, parts in records if parts]


def check_reference(path: Path) -> None:
    """Refuse the wrong kind of file before any work, from its start."""
    read_reference(path, CHECKED_LINES)
