"""The job that reads a sample. It runs once a sample, so it imports as little as it can."""

import json
from pathlib import Path
from typing import Any

from bloodmark.reads.engine import collapse
from bloodmark.reads.table import write_table
from bloodmark.study.read_options import Trimming


def collapse_sample(
    reads: list[Path],
    trimming: dict[str, Any],
    sequences: Path,
    qc: Path,
    threads: int,
    order: Path | None = None,
) -> None:
    table, measured = collapse(reads, Trimming(**trimming), order, threads)
    write_table(table, sequences)
    qc.write_text(json.dumps(measured))
