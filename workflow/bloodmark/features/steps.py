"""The jobs that turn collapsed tables into a matrix: of whole samples, or of blocks of their reads."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.features.counting import Row, count_features
from bloodmark.features.stacking import stack_rows
from bloodmark.reads.doubts import nearly_empty
from bloodmark.reads.fragments import compact, cut
from bloodmark.reads.options import Counting
from bloodmark.reads.qc import add_cohort_doubts, choose_unit, doubt_sentences, write_qc
from bloodmark.reads.table import CollapsedTable, read_order, read_table, write_table
from bloodmark.reads.threads import in_turns
from bloodmark.small_rnas.composition import require_match
from bloodmark.small_rnas.matching import Matcher
from bloodmark.small_rnas.reference import Reference, assemble, load_reference, save_reference

ROWS_AHEAD = 32


def count_kmers(
    sequences: list[Path],
    measured: list[Path],
    samples: list[str],
    counting: dict[str, Any],
    count: str,
    matrix: Path,
    table: Path,
    qc: Path,
    threads: int,
    annotation: dict[str, Any] | None = None,
    fasta: Sequence[Path] = (),
) -> None:
    """Only named molecules need `annotation` and `fasta`."""
    rows = {sample: json.loads(path.read_text()) for sample, path in zip(samples, measured, strict=True)}
    molecules, why = choose_unit(rows, count)
    chosen = Counting(**counting, molecules=molecules)
    add_cohort_doubts(rows)
    for sentence in doubt_sentences({sample: row.get("doubts", "") for sample, row in rows.items()}):
        print(f"Warning: {sentence}", file=sys.stderr)
    # A handful of reads would be scaled up to a confident profile. No analysis takes an empty row.
    emptied = {sequences[samples.index(sample)] for sample in nearly_empty(rows)}
    by_name = chosen.features == "molecules"
    matcher = keep_reference(assemble(fasta, **annotation or {})[0], matrix) if by_name else None

    def rows_of(path: Path) -> list[Row]:
        row = count_features(read_table(path), chosen, matcher)
        return [Row(row.keys[:0], row.counts[:0], 0) if path in emptied else row]

    counted = in_turns(rows_of, sequences, ROWS_AHEAD, threads)
    values, features, totals = stack_rows(counted, chosen, len(samples))
    messages = [why]
    kept = np.array([values.data[start:end].sum() for start, end in pairwise(values.indptr)])
    if by_name and totals.any():
        require_match(
            kept.sum() / totals.sum(),
            "Named molecules are to be the features (by reads.features, or because the model was trained on them)",
            "train on k-mers, with --set reads.features=kmers",
        )
    if not by_name and (kept < totals).any():
        messages.append(
            f"In {np.sum(kept < totals):,} of the libraries the rarest features were left out, to keep within the "
            f"{chosen.max_features:,} of reads.max_features. They held {1 - kept.sum() / totals.sum():.1%} of all counts."
        )
    notes, paths = {"counting": asdict(chosen), "messages": messages}, np.array(sequences, dtype=str)
    Dataset("reads", values, features, np.array(samples), totals=totals, sequences=paths, notes=notes).save(
        matrix
    )
    write_qc(rows, molecules, table, qc)


def keep_reference(reference: Reference, matrix: Path) -> Matcher:
    """It goes from the matrix into each saved model, which counts new reads by it."""
    save_reference(reference, matrix)
    return Matcher(reference)


def cut_fragments(
    whole: Path,
    matrix: Path,
    samples: list[str],
    blocks: int,
    wanted: list[int],
    keep_reads: bool,
    seed: int,
    threads: int,
    tables: list[Path],
    orders: Sequence[Path] = (),
) -> None:
    """A row for each wanted block of each sample. Without `orders`, the `tables` are folders of seqkit's blocks."""
    notes = Dataset.load(whole).notes
    counting = Counting(**notes["counting"])
    paths = np.array([f"{matrix}/{row}.parquet" for row in range(len(samples) * len(wanted))])
    matrix.mkdir(parents=True)
    matcher = keep_reference(load_reference(whole), matrix) if counting.features == "molecules" else None

    def blocks_of(sample: int) -> Iterable[CollapsedTable]:
        if not orders:
            return (read_table(tables[sample] / f"{block}.parquet") for block in wanted)
        return cut(
            read_table(tables[sample]), read_order(orders[sample]), blocks, wanted, samples[sample], seed
        )

    def rows_of(sample: int) -> list[Row]:
        rows = []
        for row, block in enumerate(blocks_of(sample), start=sample * len(wanted)):
            rows.append(count_features(block, counting, matcher))
            if keep_reads:
                write_table(compact(block), Path(paths[row]))
        return rows

    counted = in_turns(rows_of, range(len(samples)), ROWS_AHEAD // 4, threads)
    values, features, totals = stack_rows(counted, counting, len(paths))
    ids, kept = np.repeat(samples, len(wanted)), paths if keep_reads else None
    Dataset("reads", values, features, ids, totals=totals, sequences=kept, notes=notes).save(matrix)
