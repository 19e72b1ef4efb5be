"""Reads without qualities: FASTA, collapsed FASTA, and tables of sequences and counts."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import mean, median
from typing import Any

from bloodmark.errors import InputError, listed
from bloodmark.io.numbers import read_number
from bloodmark.io.text import cells_of, read_records
from bloodmark.reads.blocks import BLOCK_BYTES, LONGEST_READ, Block, BoundedStream, pack, respelt

# As miRDeep2, USEARCH and fastx_collapser write a count. The last numbers its sequences from 1.
COUNTED_TITLES = (r"\S*_x(\d+)(\s|$)", r".*;size=(\d+)()", r"\d+-(\d+)\s*()$")
COUNT_HEADER = re.compile(
    r"(read|raw|total|n|num|number)?[ ._]?(counts?|reads|freq|frequency|abundance)|n", re.I
)
SEQUENCE = re.compile("[ACGTUN]{4,}", re.I)
MAX_COUNT = 10**10
HEAD_ROWS = 50
MIN_SKEWED = 20

# Where it stands in the file, the sequence and the count.
Entry = tuple[int, str, int]


def count_pattern(titles: list[str], reads: list[str]) -> re.Pattern[str] | None:
    """How a FASTA file that starts with these records gives its counts, if it does."""
    patterns = COUNTED_TITLES if titles[0].startswith("1-") else COUNTED_TITLES[:-1]
    if known := next((pattern for pattern in patterns if re.match(pattern, titles[0])), None):
        return re.compile(known)
    if len(set(reads)) < len(reads):
        return None
    numbers = [[int(digits[:20]) for digits in re.findall(r"\d+", title)][::-1] for title in titles]
    columns = list(zip(*numbers, strict=False))
    is_numbered = len(columns) == 2 and all(one < other for one, other in pairwise(columns[1]))
    for later, column in enumerate(columns):
        if column != tuple(map(len, reads)) and are_counts(column, is_numbered):
            return re.compile(rf".*?(?<!\d)(\d+)(?:\D+\d+){{{later}}}\D*$")
    return None


def are_counts(numbers: tuple[int, ...], is_numbered: bool) -> bool:
    """Counts fall, or a few dwarf the rest, or they are all that follows a running number. Coordinates do none."""
    steps = [other - one for one, other in pairwise(numbers)]
    if min(numbers) < 1 or min(steps, default=0) >= 0 or set(steps) == {-1}:
        return False
    is_skewed = len(numbers) >= MIN_SKEWED and mean(numbers) > 2 * median(numbers)
    return max(steps) <= 0 or is_skewed or is_numbered


def fasta_blocks(stream: Any, path: Path, pattern: re.Pattern[str] | None) -> Iterator[Block]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    def records() -> Iterator[tuple[int, str, str]]:
        bounded, number = BoundedStream(stream), 0
        try:
            for number, (title, sequence) in enumerate(SimpleFastaParser(bounded.lines()), 1):
                bounded.since_record = 0
                yield number, title, sequence
        except ValueError as error:
            raise InputError(
                f"{path}, record {number + 1:,}: {error}. Check that the file holds reads."
            ) from None

    def entries() -> Iterator[Entry]:
        for number, title, sequence in records():
            counted = pattern and pattern.match(title)
            if pattern and not counted:
                raise InputError(
                    f"{path}, record {number:,}: the title {title[:60]!r} has no count, though the first has. "
                    "Give every record a count, as in >name_x123, or none."
                )
            yield number, sequence, int(counted[1][:20]) if counted else 1

    return packed(entries(), f"{path}, record")


def table_blocks(path: Path) -> Iterator[Block]:
    records = (record for record in read_records(path) if not record[1].startswith("#"))
    # `sort | uniq -c` and awk leave only spaces between the cells.
    rows = ((line, cells_of(text) if "\t" in text else text.split()) for line, text in records)
    head = list(islice(rows, HEAD_ROWS))
    first, sequence_column, count_column = find_columns(head, path)

    def entries() -> Iterator[Entry]:
        for line, cells in chain(head[first:], rows):
            cells += [""] * (max(sequence_column, count_column) + 1 - len(cells))
            count = whole_number(cells[count_column])
            if count is None:
                raise InputError(
                    f"{path}, row {line}: the count {cells[count_column][:40]!r} is not a whole number of reads. "
                    "Give raw counts, and no row but the header and the sequences."
                )
            yield line, cells[sequence_column], count

    return packed(entries(), f"{path}, row")


def find_columns(head: list[tuple[int, list[str]]], path: Path) -> tuple[int, int, int]:
    """The first row of data, and the columns of the sequence and the count."""
    for row, (_, cells) in enumerate(head):
        sequences = [i for i, cell in enumerate(cells) if SEQUENCE.fullmatch(cell)]
        numbers = [
            i for i, cell in enumerate(cells) if re.match(r"[+-]?\.?\d[\d.,' \u00a0\u202feE+]*$", cell)
        ]
        if not sequences or not numbers:
            continue
        first = row
        while first and any(map(SEQUENCE.fullmatch, head[first - 1][1][sequences[0] :][:1])):
            first -= 1  # a row of data whose count is no number, and no header
        header = head[first - 1][1] if first else []
        if len(header) == len(cells) - 1:  # R leaves out the header of the row names
            header = ["", *header]
        named = [i for i, name in enumerate(header) if COUNT_HEADER.fullmatch(name)]
        if len(named) != 1 and len(numbers) > 1:
            choices = listed(header[i] if i < len(header) else f"column {i + 1}" for i in numbers)
            raise InputError(
                f"{path} has several columns of numbers: {choices}. Head this sample's with `count`. "
                "For a table of many samples, use --table FILE --kind counts."
            )
        return first, sequences[0], (named if len(named) == 1 else numbers)[0]
    raise InputError(
        f"{path} holds no reads. It must be FASTQ, FASTA, or a table of sequences and their counts."
    )


def whole_number(cell: str) -> int | None:
    if cell.isdecimal():
        return int(cell)
    # 12.000 is twelve in one country and twelve thousand in another.
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell) or cell.endswith("%"):
        return None
    number, limit = read_number(cell, ".") or read_number(cell, ",") or (-1, 0)
    return int(number) if number >= 0 and not limit and float(number).is_integer() else None


def packed(entries: Iterable[Entry], place: str) -> Iterator[Block]:
    sequences, counts, size = list[bytes](), list[int](), 0
    for number, sequence, count in entries:
        bases = respelt(sequence)
        if bases is None:
            raise InputError(f"{place} {number:,}: {sequence[:40]!r} is not a sequence of bases. Correct it.")
        if len(bases) > LONGEST_READ or count > MAX_COUNT:
            raise InputError(
                f"{place} {number:,}: a read may have {LONGEST_READ:,} bases and a count of {MAX_COUNT:,} "
                "at most. Check that the file holds reads."
            )
        if count:
            sequences.append(bases)
            counts.append(count)
            size += len(bases) + 16
        if size > BLOCK_BYTES:
            yield pack(sequences, counts)
            sequences, counts, size = [], [], 0
    if sequences:
        yield pack(sequences, counts)
