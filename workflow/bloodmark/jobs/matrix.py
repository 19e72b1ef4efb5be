"""The job that turns a cohort's collapsed tables into its matrix and its QC table."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.reads.features import Row, count_features
from bloodmark.reads.matrix import stack_rows
from bloodmark.reads.qc import choose_unit, write_qc_table
from bloodmark.reads.table import read_table
from bloodmark.study.read_options import Counting

ROWS_AHEAD = 32


def build(
    sequences: list[Path],
    measured: list[Path],
    samples: list[str],
    counting: dict[str, Any],
    count: str,
    matrix: Path,
    qc: Path,
    threads: int,
) -> None:
    rows = {sample: json.loads(path.read_text()) for sample, path in zip(samples, measured, strict=True)}
    molecules, why = choose_unit(rows, count)
    chosen = Counting(**counting, molecules=molecules)
    values, features, totals = stack_rows(counted(sequences, chosen, threads), chosen, len(samples))
    messages = [why]
    kept = np.array([values.data[start:end].sum() for start, end in pairwise(values.indptr)])
    if (kept < totals).any():
        messages.append(
            f"In {np.sum(kept < totals):,} of the libraries the rarest features were left out, to keep within the "
            f"{chosen.max_features:,} of reads.max_features. They held {1 - kept.sum() / totals.sum():.1%} of all counts."
        )
    notes = {"counting": asdict(chosen), "messages": messages}
    paths = np.array([str(path) for path in sequences])
    Dataset("reads", values, features, np.array(samples), totals=totals, sequences=paths, notes=notes).save(
        matrix
    )
    write_qc_table(rows, molecules, qc)


def counted(tables: list[Path], counting: Counting, threads: int) -> Iterator[Row]:
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(tables), ROWS_AHEAD):
            some = tables[start : start + ROWS_AHEAD]
            yield from pool.map(lambda path: count_features(read_table(path), counting), some)
