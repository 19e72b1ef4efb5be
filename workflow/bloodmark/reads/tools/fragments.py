"""Contiguous blocks of a sample's inserts, cut by seqkit."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bloodmark.reads.collapser import Collapser
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.tools.inserts import collapse_fasta
from bloodmark.reads.tools.programs import call


def cut_blocks(fasta: Path, reads: int, blocks: int, with_umis: bool = False) -> Iterator[CollapsedTable]:
    """The blocks of `seqkit split -p`, and an empty table for each that it would not write.

    `split -p` holds the file in memory and `split2 -p` deals reads in rotation, so `split2` is given the size.
    """
    with tempfile.TemporaryDirectory(dir=fasta.parent) as scratch:
        if reads:
            size = math.ceil(reads / blocks)
            call("seqkit", "split2", "--by-size", size, "--threads", 1, "--out-dir", scratch, fasta)
        # Numbers are padded to three digits only.
        parts = sorted(Path(scratch).iterdir(), key=lambda path: (len(path.name), path.name))
        for part in parts:
            yield collapse_fasta(part, with_umis)
    for _ in range(blocks - len(parts)):
        yield Collapser(str(fasta), with_umis).finish()
