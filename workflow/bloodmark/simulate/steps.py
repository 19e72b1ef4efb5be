"""The job that writes a simulated cohort."""

from pathlib import Path

from bloodmark.io.tsv import write_rows
from bloodmark.simulate import simulator


def write_cohort(sheet: Path, cohort: str, seed: int) -> None:
    module = simulator(cohort)
    rows = module.sheet(seed)
    write_rows(rows[0], [list(row.values()) for row in rows], sheet)
    module.write(sheet.parent, rows, seed)
