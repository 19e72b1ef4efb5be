"""The study's tables as the matrix, with its quality measures."""

import sys
from pathlib import Path

from bloodmark.report.section import Section
from bloodmark.report.table_notes import show_table_notes
from bloodmark.study.settings.genotypes import GenotypeSettings
from bloodmark.study.settings.tables import TableSettings
from bloodmark.tables.quality import sample_quality
from bloodmark.tables.reading import read_dataset
from bloodmark.tsv import write_tsv


def write_matrix(
    tables: list[Path],
    matrix: Path,
    qc: Path,
    section: Path,
    kind: str,
    samples: list[str],
    reading: TableSettings,
    genotypes: GenotypeSettings,
) -> None:
    data = read_dataset(tables, kind, samples, reading, genotypes)
    print(*data.notes["messages"], sep="\n", file=sys.stderr)
    data.save(matrix)
    quality = sample_quality(data)
    write_tsv(quality, qc)
    with Section(section, "The table") as part:
        show_table_notes(part, data, quality)
