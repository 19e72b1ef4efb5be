"""A sample's files, in any form that the built-in engine reads, as checked FASTQ that the tools accept."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from isal import igzip

from bloodmark.reads.blocks import Block
from bloodmark.reads.engine import pairing_notes
from bloodmark.reads.files import open_reads
from bloodmark.reads.kits import Layout
from bloodmark.reads.layout import FileStart, inspect_files, laid_out
from bloodmark.reads.mates import first_mates
from bloodmark.reads.options import Trimming

PLAN = "lanes.json"
STAND_IN_QUALITY = "I"


@dataclass(frozen=True)
class Lane:
    """One staged file. Its titles start with NUMBER_xCOUNT, by which a trimmed read finds its raw one."""

    name: str  # as MultiQC will show it
    reads: int
    start: FileStart

    def raw(self, folder: Path) -> Path:
        return folder / f"{self.name}.fastq.gz"

    def trimmed(self, folder: Path) -> Path:
        return folder / f"{self.name}_after.fastq"


def stage(
    paths: Sequence[Path], trimming: Trimming, name: str, folder: Path, cohort: Sequence[Path] = ()
) -> None:
    """Files and their parts stay apart, because each has its own layout and quality encoding."""
    given = [open_reads(path) for path in paths]
    files = first_mates(given)
    starts = inspect_files(files, trimming, cohort)
    folder.mkdir(parents=True, exist_ok=True)
    lanes: list[Lane] = []
    for file, first in zip(files, starts, strict=True):
        with closing(laid_out(file, first, trimming)) as blocks:
            for start, part in groupby(blocks, itemgetter(0)):
                lane = Lane(f"{name}_L{len(lanes) + 1}", 0, start)
                lanes.append(replace(lane, reads=write_fastq(map(itemgetter(1), part), lane.raw(folder))))
    if len(lanes) == 1:
        only = replace(lanes[0], name=name)
        lanes.pop().raw(folder).replace(only.raw(folder))
        lanes.append(only)
    plan = {"lanes": list(map(asdict, lanes)), "notes": pairing_notes(given, files)}
    (folder / PLAN).write_text(json.dumps(plan))


def read_plan(folder: Path) -> tuple[list[Lane], list[str]]:
    """The lanes, and the notes for QC."""
    plan = json.loads((folder / PLAN).read_text())
    for lane in plan["lanes"]:
        lane["start"] = FileStart(**lane["start"] | {"layout": Layout(**lane["start"]["layout"])})
    return [Lane(**lane) for lane in plan["lanes"]], plan["notes"]


def write_fastq(blocks: Iterable[Block], target: Path) -> int:
    done = 0
    with igzip.open(target, "wb", compresslevel=1) as stream:
        for block in blocks:
            stream.write("".join(records(block, done + 1)).encode("ascii", "replace"))
            done += len(block)
    return done


def records(block: Block, first: int) -> Iterator[str]:
    sequences = block.sequences()
    if block.qualities is None:
        names, qualities = [""] * len(block), [STAND_IN_QUALITY * len(bases) for bases in sequences]
    else:  # FastQC takes each read's tile from its name
        names, qualities = titles(block), block.strings(block.qualities)
    reads = zip(block.counts.tolist(), names, sequences, qualities, strict=True)
    for number, (count, name, bases, letters) in enumerate(reads, first):
        yield f"@{number}_x{count} {name}\n{bases}\n+\n{letters}\n"


def titles(block: Block) -> list[str]:
    """Of a block of FASTQ, what follows the last @ of each title."""
    text = block.text[: block.starts[-1]].tobytes().decode("latin-1")
    return [" ".join(text[text.rfind("@", 0, start) + 1 : start].split()) for start in block.starts.tolist()]


def number_and_count(title: str) -> tuple[int, int]:
    number, count = title.partition(" ")[0].split("_x")
    return int(number), int(count)
