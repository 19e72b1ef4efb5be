"""The built-in engine: one pass over a sample's files gives its collapsed table and its QC."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from bloodmark.errors import InputError
from bloodmark.reads.collapser import Collapser
from bloodmark.reads.files import COLLAPSED, ReadFile, open_reads
from bloodmark.reads.layout import FileStart, inspect_files, laid_out
from bloodmark.reads.mates import first_mates
from bloodmark.reads.options import Trimming
from bloodmark.reads.qc import sample_qc
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.trimming import Trimmer


def collapse(
    paths: Sequence[Path],
    trimming: Trimming,
    order: Path | None = None,
    threads: int = 1,
    cohort: Sequence[Path] = (),
) -> tuple[CollapsedTable, dict[str, Any]]:
    """`order` gets each kept read's row. It is left empty if any of the reads came collapsed."""
    given = [open_reads(path) for path in paths]
    files = first_mates(given)
    trimmer = Trimmer(trimming)
    # Every file's start is checked before any is read through.
    starts = inspect_files(files, trimming, cohort)
    used: list[FileStart] = []
    with order.open("wb") if order else nullcontext() as stream:
        is_ordered = all(file.form != COLLAPSED for file in files)
        with_umis = any(start.layout.umi_length for start in starts)
        collapser = Collapser(str(paths[0]), with_umis, stream if is_ordered else None)
        try:
            for file, start in zip(files, starts, strict=True):
                with closing(laid_out(file, start, trimming, threads)) as blocks:
                    for own, block in blocks:
                        if not used or own is not used[-1]:
                            used.append(own)
                        collapser.add(*trimmer.trim(block, own))
            table = collapser.finish()
        except MemoryError:
            raise InputError(
                f"{paths[0]}: the memory ran out after {trimmer.reads_in:,} reads. Give the job more, or read "
                "only the start of each run with --set reads.first=N."
            ) from None
    return table, sample_qc(table, trimmer, used, pairing_notes(given, files))


def pairing_notes(given: list[ReadFile], used: list[ReadFile]) -> list[str]:
    if len(used) < len(given) or any(file.is_interleaved() for file in used):
        return ["of paired reads, only the first mates were used"]
    return ["the reads are marked as second mates"] if any(file.mate() == "2" for file in used) else []
