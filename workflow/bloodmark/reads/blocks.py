"""Many reads in one array: the form in which every kind of file reaches the kernels."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bloodmark.reads.native import PADDING

LETTERS = b"ACGTNRYSWKMBDHV"
# Each letter that a read may hold to its DNA capital, and every other byte to 0.
SPELLINGS = dict(zip(LETTERS + LETTERS.lower() + b"Uu.", LETTERS * 2 + b"TTN", strict=True))
ALPHABET = bytes(SPELLINGS.get(byte, 0) for byte in range(256))
BLOCK_BYTES = 1 << 21  # smaller ones spend their time in Python, and larger ones miss the cache
LONGEST_READ = 250_000
LONGEST_RECORD = 3 * LONGEST_READ  # bases, qualities, titles and line ends
TOO_LONG = f"it has no end, or is longer than the limit of {LONGEST_READ:,} bases"


@dataclass(frozen=True)
class Block:
    """Its arrays may be used again for the next block of the same file."""

    text: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    counts: np.ndarray
    qualities: np.ndarray | None = None  # where each read's quality letters start in `text`

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, reads: slice | np.ndarray) -> "Block":
        starts, lengths, counts = (part[reads].copy() for part in (self.starts, self.lengths, self.counts))
        qualities = None if self.qualities is None else self.qualities[reads].copy()
        return Block(self.text, starts, lengths, counts, qualities)

    def sequences(self) -> list[str]:
        return self.strings(self.starts)

    def strings(self, starts: np.ndarray) -> list[str]:
        if not len(starts):
            return []
        first = int(starts[0])
        text = self.text[first : starts[-1] + self.lengths[-1]].tobytes().decode("latin-1")
        places = zip((starts - first).tolist(), self.lengths.tolist(), strict=True)
        return [text[start : start + length] for start, length in places]


class BoundedStream(io.RawIOBase):
    """For Biopython's parsers, which would fill the memory with a record that never ends.

    The reader sets `since_record` to 0 after each record.
    """

    def __init__(self, stream: Any, unread: bytes = b""):
        self.unread, self.stream = io.BytesIO(unread), stream
        self.since_record = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.since_record > LONGEST_RECORD - 4 * io.DEFAULT_BUFFER_SIZE:
            raise ValueError(TOO_LONG)
        size = self.unread.readinto(buffer) or self.stream.readinto(buffer)
        self.since_record += size
        return size

    def lines(self) -> io.TextIOWrapper:
        """From the first character that is no blank."""
        buffered = io.BufferedReader(self)
        while buffered.peek(1)[:1].isspace():
            buffered.read(1)
        return io.TextIOWrapper(buffered, encoding="latin-1")


def respelt(sequence: str) -> bytes | None:
    """In DNA capitals, or None if it is no sequence."""
    bases = sequence.encode("latin-1", "replace").translate(ALPHABET)
    return None if 0 in bases else bases


def pack(sequences: Sequence[bytes], counts: Sequence[int]) -> Block:
    text = np.frombuffer(b"".join(sequences) + bytes(PADDING), np.uint8)
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    return Block(text, np.cumsum(lengths) - lengths, lengths, np.array(counts, np.int64))


def pack_text(reads: Sequence[str], counts: np.ndarray | None = None) -> Block:
    text = np.frombuffer("".join(reads).encode("latin-1") + bytes(PADDING), np.uint8)
    lengths = np.fromiter(map(len, reads), np.int64, len(reads))
    return Block(
        text, np.cumsum(lengths) - lengths, lengths, np.ones_like(lengths) if counts is None else counts
    )
