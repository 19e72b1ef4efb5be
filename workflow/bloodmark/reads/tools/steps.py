"""The jobs before and after the outside tools of `reads.engine: tools`."""

import json
from collections.abc import Iterator
from pathlib import Path

from bloodmark.reads.collapser import Collapser
from bloodmark.reads.files import COLLAPSED
from bloodmark.reads.fragments import compact, cut
from bloodmark.reads.options import Trimming
from bloodmark.reads.table import CollapsedTable, read_table, write_table
from bloodmark.reads.tools.conversion import collapse_trimmed
from bloodmark.reads.tools.inserts import collapse_fasta
from bloodmark.reads.tools.staging import read_plan, stage
from bloodmark.reads.tools.trimmomatic import check_log, write_commands


def stage_reads(reads: list[Path], trimming: Trimming, staged: Path, cohort: list[Path]) -> None:
    stage(reads, trimming, staged.name, staged, cohort)
    lanes = read_plan(staged)[0]
    write_commands(lanes, trimming.quality, staged)
    # FASTA and collapsed reads were staged with stand-in qualities, of which FastQC has nothing true to say.
    (staged / "fastqc.txt").write_text("".join(f"{lane.name}\n" for lane in lanes if lane.start.phred_offset))


def convert_reads(
    staged: Path,
    trimmed: Path,
    logs: Path,
    trimming: Trimming,
    fasta: Path,
    kept: Path,
    sequences: Path,
    qc: Path,
) -> None:
    for lane in read_plan(staged)[0]:
        check_log(lane, logs)
    table, measured = collapse_trimmed(staged, trimmed, trimming, fasta)
    write_table(table, sequences)
    qc.write_text(json.dumps(measured))
    # What seqkit is to cut. Collapsed reads have no order, so their blocks are drawn at random instead.
    kept.write_text(str(0 if measured["input"] == COLLAPSED else measured["reads_kept"]))


def collapse_blocks(
    fasta: Path, kept: Path, sequences: Path, folder: Path, blocks: int, sample: str, seed: int
) -> None:
    """Replace seqkit's parts of `fasta` in `folder` by a table for each block, with empty ones for any that it lacks."""
    whole = read_table(sequences)
    with_umis = whole.umis is not None
    # Numbers are padded to three digits only.
    parts = sorted(
        folder.glob(f"{Path(fasta.stem).stem}.part_*"), key=lambda path: (len(path.name), path.name)
    )
    tables: Iterator[CollapsedTable] = (collapse_fasta(part, with_umis) for part in parts)
    if not int(kept.read_text()):
        tables = map(compact, cut(whole, None, blocks, range(1, blocks + 1), sample, seed))
    folder.mkdir(parents=True, exist_ok=True)
    for block in range(1, blocks + 1):
        write_table(next(tables, None) or Collapser(sample, with_umis).finish(), folder / f"{block}.parquet")
    for part in parts:
        part.unlink()
