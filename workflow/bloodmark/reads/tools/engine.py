"""The chain's last step: from Trimmomatic's reads to the built-in engine's table and QC."""

from pathlib import Path
from typing import Any

from isal import igzip

from bloodmark.reads.qc import sample_qc
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.tools.conversion import convert
from bloodmark.reads.tools.inserts import collapse_fasta
from bloodmark.reads.tools.staging import read_plan
from bloodmark.reads.trimming import Trimmer
from bloodmark.study.read_options import Trimming


def collapse_trimmed(
    staged: Path, trimmed: Path, trimming: Trimming, fasta: Path
) -> tuple[CollapsedTable, dict[str, Any]]:
    """`fasta` gets the kept inserts, gzipped."""
    lanes, notes = read_plan(staged)
    account = Trimmer(trimming)
    with igzip.open(fasta, "wt", compresslevel=1) as stream:
        for lane in lanes:
            stream.writelines(convert(lane, staged, trimmed, account))
    starts = [lane.start for lane in lanes]
    table = collapse_fasta(fasta, with_umis=any(start.layout.umi_length for start in starts))
    return table, sample_qc(table, account, starts, notes)
