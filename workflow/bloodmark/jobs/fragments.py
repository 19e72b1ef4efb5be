"""The job that cuts samples into blocks and counts their features."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.reads.features import Row, count_features
from bloodmark.reads.fragments import compact, cut
from bloodmark.reads.matrix import stack_rows
from bloodmark.reads.table import CollapsedTable, read_order, read_table, write_table
from bloodmark.study.read_options import Counting

SAMPLES_AHEAD = 8


def build(
    whole: Path,
    matrix: Path,
    samples: list[str],
    blocks: int,
    wanted: list[int],
    keep_reads: bool,
    seed: int,
    threads: int,
    tables: list[Path],
    orders: list[Path] | None = None,
) -> None:
    """A row for each wanted block of each sample. Without `orders`, the `tables` are the blocks themselves."""
    # Not through Dataset.load, which would import SciPy.
    notes = json.loads((whole / "dataset.json").read_text())["notes"]
    counting = Counting(**notes["counting"])
    paths = np.array([f"{matrix}/{row}.parquet" for row in range(len(samples) * len(wanted))])
    matrix.mkdir(parents=True)

    def blocks_of(sample: int) -> Iterable[CollapsedTable]:
        if orders is None:
            return map(read_table, tables[sample * len(wanted) : (sample + 1) * len(wanted)])
        table, order = read_table(tables[sample]), read_order(orders[sample])
        return cut(table, order, blocks, wanted, samples[sample], seed)

    def rows_of(sample: int) -> list[Row]:
        rows = []
        for row, block in enumerate(blocks_of(sample), start=sample * len(wanted)):
            rows.append(count_features(block, counting))
            if keep_reads:
                write_table(compact(block), Path(paths[row]))
        return rows

    with ThreadPoolExecutor(threads) as pool:
        turns = (
            range(len(samples))[start:][:SAMPLES_AHEAD] for start in range(0, len(samples), SAMPLES_AHEAD)
        )
        counted = (row for turn in turns for rows in pool.map(rows_of, turn) for row in rows)
        values, features, totals = stack_rows(counted, counting, len(paths))
    ids, kept = np.repeat(samples, len(wanted)), paths if keep_reads else None
    Dataset("reads", values, features, ids, totals=totals, sequences=kept, notes=notes).save(matrix)
