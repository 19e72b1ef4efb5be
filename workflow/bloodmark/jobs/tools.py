"""The jobs that take a sample through `reads.engine: tools`, in their order."""

import json
from pathlib import Path
from typing import Any

from bloodmark.reads.table import write_table
from bloodmark.reads.tools import fastqc, staging, trimmomatic
from bloodmark.reads.tools.engine import collapse_trimmed
from bloodmark.study.read_options import Trimming


def stage(reads: list[Path], trimming: dict[str, Any], staged: Path) -> None:
    staging.stage(reads, Trimming(**trimming), staged.name, staged)


def assess(staged: Path, pages: Path, trimmed: Path | None = None) -> None:
    # FASTA and collapsed reads were staged with stand-in qualities, of which FastQC has nothing true to say.
    lanes = [lane for lane in staging.read_plan(staged)[0] if lane.start.phred_offset]
    fastqc.assess([lane.trimmed(trimmed) if trimmed else lane.raw(staged) for lane in lanes], pages)


def trim(staged: Path, quality: int, trimmed: Path, logs: Path, threads: int) -> None:
    logs.mkdir(parents=True, exist_ok=True)
    for lane in staging.read_plan(staged)[0]:
        (logs / f"{lane.name}.log").write_text(trimmomatic.trim(lane, staged, quality, trimmed, threads))


def collapse(
    staged: Path, trimmed: Path, trimming: dict[str, Any], fasta: Path, sequences: Path, qc: Path
) -> None:
    table, measured = collapse_trimmed(staged, trimmed, Trimming(**trimming), fasta)
    write_table(table, sequences)
    qc.write_text(json.dumps(measured))
