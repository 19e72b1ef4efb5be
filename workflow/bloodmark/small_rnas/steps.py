"""The job that counts a cohort's small RNAs."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.reads.blocks import Block
from bloodmark.reads.qc import choose_unit
from bloodmark.reads.table import read_table
from bloodmark.reads.threads import in_turns
from bloodmark.small_rnas.composition import poor_match
from bloodmark.small_rnas.isomirs import Isomirs
from bloodmark.small_rnas.matching import Matcher, padded
from bloodmark.small_rnas.reference import MIRNA, assemble, save_reference
from bloodmark.small_rnas.tables import write_tables
from bloodmark.small_rnas.variants import describe_variants

LIBRARIES_AHEAD = 8


def count_small_rnas(
    sequences: list[Path],
    measured: list[Path],
    samples: list[str],
    count: str,
    annotation: dict[str, Any],
    tables: Path,
    counted: Path,
    threads: int,
    fasta: Sequence[Path] = (),
) -> None:
    """`tables` is for the user. `counted` is for later jobs, which read it through `molecule_counts`."""
    quality = {sample: json.loads(path.read_text()) for sample, path in zip(samples, measured, strict=True)}
    by_umi, _ = choose_unit(quality, count)
    reference, source = assemble(fasta, **annotation)
    save_reference(reference, counted)
    matcher = Matcher(reference)
    with tempfile.TemporaryFile(dir=counted) as waiting:
        isomirs = Isomirs(waiting)
        values = count_libraries(sequences, matcher, by_umi, isomirs, threads)
        common, of_common = isomirs.common(int(values.sum()))
    seen = values.any(axis=0)
    data = Dataset(
        "counts",
        values[:, seen],
        matcher.names[seen],
        np.array(samples),
        totals=values.sum(axis=1),
        sequences=np.array(sequences, dtype=str),
        notes={"biotypes": matcher.biotypes[seen].tolist(), "reference": source, "by_umi": by_umi},
    )
    data.save(counted)
    variants = list(filter(None, describe_variants(common, matcher)))
    write_tables(data, variants, of_common, "custom" if fasta else "miRBase22", tables)
    if warning := poor_match(data):
        print(f"Warning: {warning}", file=sys.stderr)


def count_libraries(
    paths: Sequence[Path], matcher: Matcher, by_umi: bool, isomirs: Isomirs, threads: int
) -> np.ndarray:
    """Libraries x the matcher's molecules. Each library's inserts of miRNAs go to `isomirs`.

    Most of a library's distinct inserts are in no other, so a table of the cohort's would save few matches, and
    would grow with every library.
    """
    is_mirna = matcher.biotypes == MIRNA

    def count_library(path: Path) -> list[tuple[np.ndarray, Block]]:
        table = read_table(path)
        bases, weights = padded(table), table.abundance(by_umi)
        matches = matcher.match(bases, table.offsets)
        own = np.flatnonzero(is_mirna[matches.molecules])
        starts = table.offsets[own].astype(np.int64)
        inserts = Block(bases, starts, table.offsets[own + 1] - starts, weights[own])
        return [(matcher.total(matches, weights), inserts)]

    values = np.zeros((len(paths), len(matcher.names)), np.int64)
    for row, (counts, inserts) in enumerate(in_turns(count_library, paths, LIBRARIES_AHEAD, threads)):
        values[row] = counts
        isomirs.add(inserts)
    return values
