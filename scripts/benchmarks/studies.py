"""Simulated studies of every kind and any size, written as a user's files."""

from pathlib import Path

import numpy as np

from bloodmark.io.tsv import write_rows
from bloodmark.simulate import hla_kir, reads, tables

SEED = 2718


def write_study(folder: Path, kind: str, samples: int, size: int) -> dict[str, str]:
    """`size` is a table's features or a library's reads. Returns the config keys that name the files."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(SEED)
    rows = [{"sample": f"s{number}", "label": ("case", "control")[number % 2]} for number in range(samples)]
    logs = tables.correlated_noise(rng, samples, 400 if kind == "reads" else max(size, 10), 5, 0.4)
    tables.plant(logs, tables.column(rows, "label") == "case", range(0, 10), 0.7)
    if kind == "reads":
        catalogue = reads.random_catalogue(logs.shape[1], SEED)
        for number, (row, change) in enumerate(zip(rows, logs, strict=True)):
            row["reads"] = f"{row['sample']}.fastq.gz"
            shares = catalogue.abundance * np.exp(0.4 * change)
            reads.write_library(
                folder / row["reads"], catalogue.sequences, shares / shares.sum(), size, seed=number
            )
    elif kind == "genotypes":
        hla_kir.write(folder, rows, SEED)
    else:
        values = np.exp(0.4 * logs + rng.uniform(3, 8, size))
        tables.write_table(
            folder, rows, [f"f{n}" for n in range(size)], rng.poisson(values) if kind == "counts" else values
        )
    write_rows(rows[0], [list(row.values()) for row in rows], folder / "samples.tsv")
    table = {} if kind == "reads" else {"table": str(folder / "table.tsv.gz"), "kind": kind}
    return {"samples": str(folder / "samples.tsv")} | table
