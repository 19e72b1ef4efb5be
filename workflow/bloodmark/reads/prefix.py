"""Reading only the start of a local file."""

import io
from contextlib import suppress

from xopen import xopen

from bloodmark.errors import InputError
from bloodmark.io.text import DAMAGE
from bloodmark.reads.files import COLLAPSED, FASTQ, ReadFile
from bloodmark.reads.options import first_reads

SAMPLED_BYTES = 2 << 20


def reads_wanted(file: ReadFile, first: float | None) -> int | None:
    if first is None or file.path.name.endswith(".prefix.fastq.gz"):  # a download that was cut already
        return None
    if file.form == COLLAPSED:
        raise InputError(
            f"{file.path} holds collapsed reads, which have no first ones. Remove reads.first; an analysis's "
            "`fragments` can draw a share of them at random."
        )
    return first_reads(first, lambda: estimate_reads(file))


def estimate_reads(file: ReadFile) -> float:
    """From the records in the file's first bytes, as stored. Exact for a small file."""
    size = file.path.stat().st_size
    if size <= SAMPLED_BYTES or file.path.suffix.lower() == ".zip":
        return sum(map(len, file.blocks()))
    with file.path.open("rb") as stream:
        start = io.BytesIO(stream.read(SAMPLED_BYTES))
    mark, per_read = (b"\n", 4) if file.form == FASTQ else (b">", 1)
    marks = 0
    # The sample ends in mid-stream, which each decompressor reports in its own way. Real damage is met later.
    with suppress(*DAMAGE), xopen(start, "rb", threads=0) as stream:
        while text := stream.read(1 << 14):
            marks += text.count(mark)
    return marks / per_read / (1 + file.is_interleaved()) * size / SAMPLED_BYTES
