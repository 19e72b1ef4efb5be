"""FASTQ as blocks of reads. Four-line records go through the kernel, and rarer forms through Biopython."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.errors import InputError
from bloodmark.reads.blocks import (
    ALPHABET,
    BLOCK_BYTES,
    LONGEST_READ,
    LONGEST_RECORD,
    TOO_LONG,
    Block,
    BoundedStream,
)
from bloodmark.reads.kernels import codes
from bloodmark.reads.native import PADDING, run_kernel

SHORTEST_RECORD = len(b"@\n\n+\n\n")
NEWLINE = ord("\n")
FAULTS = {
    codes.BAD_BASE: "its sequence holds a character that is no base (colour-space reads are not supported)",
    codes.BAD_QUALITY: "its qualities hold a space, a control character or a letter that is not ASCII",
}


class Scanner:
    """Finds the records of one block after another, and counts them for messages."""

    def __init__(self, path: Path):
        self.path = path
        self.records = 0
        self.alphabet = np.frombuffer(ALPHABET, np.uint8)
        self.places = np.empty((3, (BLOCK_BYTES + LONGEST_RECORD) // SHORTEST_RECORD), np.int64)

    def scan(self, text: np.ndarray, start: int, end: int) -> tuple[Block, int, int]:
        """The sound records from `start`, where they end, and the fault of the next one."""
        text = text[: end + PADDING]
        text[end:] = NEWLINE
        stop = np.zeros(2, np.int64)
        found = run_kernel("scan_fastq", text, start, end, self.alphabet, *self.places, stop)
        starts, lengths, qualities = self.places[:, :found]
        if lengths.max(initial=0) > LONGEST_READ:
            raise self.error(TOO_LONG, ahead=int(np.argmax(lengths > LONGEST_READ)))
        self.records += found
        return Block(text, starts, lengths, np.ones(found, np.int64), qualities), int(stop[0]), int(stop[1])

    def error(self, cause: str, ahead: int = 0) -> InputError:
        cure = (
            "Check that the file holds reads" if cause == TOO_LONG else "Mend the file, or download it again"
        )
        return InputError(f"{self.path}, FASTQ record {self.records + ahead + 1:,}: {cause}. {cure}.")


def fastq_blocks(stream: Any, path: Path, threads: int = 1) -> Iterator[Block]:
    scanner = Scanner(path)
    unread = yield from regular_blocks(stream, scanner, threads)
    if unread.strip() or stream.peek(1):
        yield from irregular_blocks(BoundedStream(stream, unread), scanner)


def regular_blocks(stream: Any, scanner: Scanner, threads: int) -> Generator[Block, None, bytes]:
    """Blocks up to the end or to the first unusual record. Returns the bytes that were read and not used."""
    # New text lands after room for the unfinished record of the block before.
    buffers = cycle(np.empty((2, LONGEST_RECORD + BLOCK_BYTES + PADDING), np.uint8))

    def fill() -> tuple[np.ndarray, int]:
        text = next(buffers)
        return text, LONGEST_RECORD + stream.readinto(text[LONGEST_RECORD:-PADDING].data)

    unread = b""
    with ThreadPoolExecutor(1) as inflater:
        text, end = fill()
        while end > LONGEST_RECORD:
            following = inflater.submit(fill).result if threads > 1 else fill
            start = LONGEST_RECORD - len(unread)
            text[start:LONGEST_RECORD] = np.frombuffer(unread, np.uint8)
            block, stop, fault = scanner.scan(text, start, end)
            unread = text[stop:end].tobytes()
            if len(block):
                yield block
            text, end = following()
            if fault or len(unread) > LONGEST_RECORD:
                return unread + text[LONGEST_RECORD:end].tobytes()
    return unread


def irregular_blocks(remainder: BoundedStream, scanner: Scanner) -> Iterator[Block]:
    """Biopython parses wrapped lines, stray blanks and a missing last newline. The kernel checks the letters."""
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    def checked(records: list[str]) -> Block:
        text = np.frombuffer(bytearray("".join(records) + "\n" * PADDING, "latin-1"), np.uint8)
        block, _, fault = scanner.scan(text, 0, len(text) - PADDING)
        if fault:
            raise scanner.error(FAULTS[fault])
        return block

    records, size = list[str](), 0
    try:
        for _, bases, qualities in FastqGeneralIterator(remainder.lines()):
            remainder.since_record = 0
            records.append(f"@\n{bases}\n+\n{qualities}\n")
            size += len(records[-1])
            if size > BLOCK_BYTES:
                yield checked(records)
                records, size = [], 0
    except ValueError as error:
        cause = ascii(str(error)[:200].rstrip("."))[1:-1]
        raise scanner.error(cause[0].lower() + cause[1:], ahead=len(records)) from None
    if records:
        yield checked(records)
