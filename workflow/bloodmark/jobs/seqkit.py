"""The job that cuts a sample's reads into blocks under `reads.engine: tools`."""

import json
from collections.abc import Iterator
from pathlib import Path

from bloodmark.reads.files import COLLAPSED
from bloodmark.reads.fragments import compact, cut
from bloodmark.reads.table import CollapsedTable, read_table, write_table
from bloodmark.reads.tools.fragments import cut_blocks


def cut_sample(fasta: Path, sequences: Path, qc: Path, blocks: list[Path], sample: str, seed: int) -> None:
    table, measured = read_table(sequences), json.loads(qc.read_text())
    if measured["input"] == COLLAPSED:
        drawn = cut(table, None, len(blocks), range(1, len(blocks) + 1), sample, seed)
        parts: Iterator[CollapsedTable] = map(compact, drawn)
    else:
        parts = cut_blocks(fasta, measured["reads_kept"], len(blocks), with_umis=table.umis is not None)
    for part, path in zip(parts, blocks, strict=True):
        write_table(part, path)
