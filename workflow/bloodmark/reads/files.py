"""Any file of reads as blocks, whatever its name says."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bloodmark.errors import InputError
from bloodmark.io.text import open_bytes
from bloodmark.reads.blocks import Block
from bloodmark.reads.collapsed_input import count_pattern, fasta_blocks, table_blocks
from bloodmark.reads.fastq import fastq_blocks

FASTQ, FASTA, COLLAPSED = "FASTQ", "FASTA", "collapsed"
HEAD_BYTES, HEAD_RECORDS = 1 << 16, 200
# A mate's number, as old and new Illumina software and SRA write it.
MATE = re.compile(r"(?:/|\s(?=\d:[YN]:))([12])(?=$|\s|:[YN]:)")
MATE_IN_NAME = re.compile(r"(?:[._-]R|^[SED]RR\d+_)([12])(?=[._])")


@dataclass(frozen=True)
class ReadFile:
    path: Path
    form: str
    start: int  # bytes before the first record
    titles: list[str]  # of the first records
    reads: list[str]
    counted: re.Pattern[str] | None = None  # how the titles give counts

    def mate(self) -> str:
        """ "1" or "2" where the first title or else the file's name says so."""
        in_title = MATE.search(self.titles[0]) if self.titles else None
        found = in_title or MATE_IN_NAME.search(self.path.name)
        # One title that ends in .2 may be the second read's. Several are those of second mates.
        ends = {read_id(title)[-2:] for title in self.titles} if len(self.titles) > 1 else set()
        return found[1] if found else ends.pop()[1] if ends in ({".1"}, {".2"}) else ""

    def is_interleaved(self) -> bool:
        marks = [found and found[1] for found in map(MATE.search, self.titles[:2])]
        for name_of in (read_id, pair_id):
            ids = list(map(name_of, self.titles[:4]))
            if len(ids) > 1 and ids[0] == ids[1]:
                return marks == ["1", "2"] or (len(ids) == 4 and ids[1] != ids[2] == ids[3])
        return False

    def blocks(self, threads: int = 1) -> Generator[Block, None, None]:
        """Of an interleaved file, only the first mates."""
        if not self.titles:
            yield from table_blocks(self.path)
            return
        with open_bytes(self.path) as stream:
            stream.read(self.start)
            if self.form == FASTQ:
                blocks = fastq_blocks(stream, self.path, threads)
            else:
                blocks = fasta_blocks(stream, self.path, self.counted)
            yield from every_other(blocks) if self.is_interleaved() else blocks


def read_id(title: str) -> str:
    return re.sub("/[12]$", "", (title.split() or [""])[0])


def pair_id(title: str) -> str:
    """What both mates' titles share."""
    return re.sub(r"[._:][12]$", "", read_id(title))


def every_other(blocks: Iterable[Block]) -> Iterator[Block]:
    seen = 0
    for block in blocks:
        wanted = block.take(slice(seen % 2, None, 2))
        seen += len(block)
        if len(wanted):
            yield wanted


def open_reads(path: Path) -> ReadFile:
    with open_bytes(path) as stream:
        head = stream.read(HEAD_BYTES)
    text = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not text:
        raise InputError(f"{path} is empty. Copy or download it again, or take its row out of the sheet.")
    if text.startswith((b"BAM\x01", b"CRAM", b"@HD\t", b"@SQ\t", b"@RG\t")):
        raise InputError(f"{path} holds alignments. Turn it into FASTQ first, with `samtools fastq`.")
    if text.startswith(b"\x1f\x8b"):
        raise InputError(f"{path} was compressed twice. Decompress it once, with `gunzip`.")
    if b"\0" in text[:512].partition(b"\n")[0] and not text.startswith(b"PK"):
        raise InputError(
            f"{path} is not FASTQ, FASTA or a table as UTF-8 text. Give the reads in such a form."
        )
    lines = re.split(r"\r*\n|\r", text.decode("latin-1"))
    start, is_cut = len(head) - len(text), len(head) == HEAD_BYTES
    if text.startswith(b"@"):
        titles = [line[1:] for line in lines[: 4 * HEAD_RECORDS : 4] if line]
        return ReadFile(
            path,
            FASTQ,
            start,
            titles[:-1] if is_cut and len(titles) > 4 else titles,
            lines[1 : 4 * HEAD_RECORDS : 4],
        )
    if text.startswith(b">"):
        records = [record.partition("\n") for record in "\n".join(lines)[1:].split("\n>")]
        records = records[: -1 if is_cut and len(records) > 1 else None]
        titles, reads = [record[0] for record in records], ["".join(record[2].split()) for record in records]
        counted = count_pattern(titles, reads)
        return ReadFile(path, COLLAPSED if counted else FASTA, start, titles, reads, counted)
    return ReadFile(path, COLLAPSED, start, [], [])
