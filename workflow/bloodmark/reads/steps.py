"""The job that trims and collapses a sample's reads."""

import json
from collections.abc import Sequence
from pathlib import Path

from bloodmark.reads.engine import collapse
from bloodmark.reads.options import Trimming
from bloodmark.reads.table import write_table


def collapse_reads(
    reads: list[Path],
    trimming: Trimming,
    sequences: Path,
    qc: Path,
    threads: int,
    order: Path | None = None,
    cohort: Sequence[Path] = (),
) -> None:
    table, measured = collapse(reads, trimming, order, threads, cohort)
    write_table(table, sequences)
    qc.write_text(json.dumps(measured))
