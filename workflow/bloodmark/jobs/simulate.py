"""The job that writes a simulated cohort."""

from pathlib import Path

from bloodmark.study.study import simulator
from bloodmark.tsv import write_rows


def write_cohort(sheet: Path, cohort: str, seed: int) -> None:
    module = simulator(cohort)
    rows = module.sheet(seed)
    write_rows(rows[0], [list(row.values()) for row in rows], sheet)
    module.write(sheet.parent, rows, seed)


def write_genes(probe_map: Path, gene_sets: Path, cohort: str) -> None:
    simulator(cohort).write_genes(probe_map, gene_sets)
