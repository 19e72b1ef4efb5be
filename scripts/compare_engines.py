"""Trim files with both engines, and print where and why they differ as a Markdown table."""

import argparse
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from bloodmark.reads.engine import collapse
from bloodmark.reads.files import open_reads
from bloodmark.reads.layout import inspect_file
from bloodmark.reads.options import Counting, Trimming
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.tools.conversion import collapse_trimmed, kept_inserts
from bloodmark.reads.tools.programs import command, require
from bloodmark.reads.tools.staging import read_plan
from bloodmark.reads.tools.steps import stage_reads
from bloodmark.reads.tools.trimmomatic import check_log
from bloodmark.reads.trimming import Trimmer

CAUSES = ("Quality rule", "Adapter stub", "Adapter errors")
STUB = 9  # adapter bases at a read's end, below which the built-in engine allows no error


def builtin_inserts(path: Path, trimming: Trimming) -> list[str]:
    """Each read's insert, or "" if it was dropped."""
    start, trimmer, inserts = inspect_file(path, trimming), Trimmer(trimming), []
    for block in open_reads(path).blocks():
        places = (block.starts + start.layout.random_5p).tolist()
        kept, _ = trimmer.trim(block, start)
        by_place = dict(zip(kept.starts.tolist(), kept.sequences(), strict=True)) if len(kept) else {}
        inserts += [by_place.get(place, "") for place in places]
    return inserts


def trim_with_tools(paths: list[Path], trimming: Trimming, folder: Path) -> None:
    """What the rules `stage_reads` and `trimmomatic` do, all in one folder."""
    require("trimmomatic")
    stage_reads(paths, trimming, folder, cohort=[])
    lines = (folder / "trimmomatic.txt").read_text().splitlines()
    for lane, line in zip(read_plan(folder)[0], lines, strict=True):
        _, phred, *steps = line.split()
        files = map(str, (lane.raw(folder), lane.trimmed(folder)))
        with (folder / f"{lane.name}.log").open("w") as log:
            words = [*(command("trimmomatic") or ()), "-threads", "1", f"-phred{phred}", *files, *steps]
            subprocess.run(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=True)
        check_log(lane, folder)


def tool_inserts(path: Path, trimming: Trimming, folder: Path) -> list[str]:
    """As `builtin_inserts`: once Trimmomatic's output has lost its artefacts and the inserts of a wrong length."""
    trim_with_tools([path], trimming, folder)
    [lane], _ = read_plan(folder)
    inserts = [""] * lane.reads
    for kept in kept_inserts(lane, folder, folder, Trimmer(trimming)):
        for position, insert, _, _ in kept:
            inserts[position] = insert
    return inserts


def kmers(table: CollapsedTable, k: int) -> Counter[str]:
    counts = Counter[str]()
    for insert, reads in zip(table.sequences(), table.abundance(molecules=False).tolist(), strict=True):
        for start in range(len(insert) - k + 1):
            counts[insert[start : start + k]] += reads
    return counts


def compare(path: Path, trimming: Trimming) -> dict[str, float]:
    """The correlation of the k-mers that either engine saw, and the shares of the raw reads that differ."""
    unfiltered = replace(trimming, quality=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clipped = zip(builtin_inserts(path, unfiltered), tool_inserts(path, unfiltered, folder), strict=True)
        inserts = zip(builtin_inserts(path, trimming), tool_inserts(path, trimming, folder), strict=True)
        tables = collapse([path], trimming)[0], collapse_trimmed(folder, folder, trimming, folder / "a.gz")[0]
    layout = inspect_file(path, trimming).layout
    raw = [read for block in open_reads(path).blocks() for read in block.sequences()]
    causes = Counter[str]()
    for read, (ours, theirs), clips in zip(raw, inserts, clipped, strict=True):
        if ours != theirs:
            longest_cut = len(read) - layout.random_5p - layout.random_3p - min(map(len, clips))
            causes[CAUSES[0 if clips[0] == clips[1] else 1 if longest_cut <= STUB else 2]] += 1
    first, second = (kmers(table, Counting.k) for table in tables)
    correlation = np.corrcoef([(first[kmer], second[kmer]) for kmer in first | second], rowvar=False)[0, 1]
    shares = {"Differ": causes.total()} | {cause: causes[cause] for cause in CAUSES}
    return {"Correlation": correlation} | {name: reads / len(raw) for name, reads in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="FASTQ files that fit in memory")
    parser.add_argument("--min-length", type=int, default=10)
    options = parser.parse_args()
    print(f"| File | Correlation | Differ | {' | '.join(CAUSES)} |\n" + "| --- " * 6 + "|")
    for path in options.files:
        correlation, *shares = compare(path, Trimming(min_length=options.min_length)).values()
        cells = [f"`{path.name.partition('.')[0]}`", f"{correlation:.4f}", *(f"{s:.2%}" for s in shares)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
