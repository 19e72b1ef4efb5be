"""The job that reads a study's tables."""

import sys
from pathlib import Path

from bloodmark.io.tsv import write_tsv
from bloodmark.kinds import kind_named
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import TableSettings


def read_table_files(
    tables: list[Path],
    matrix: Path,
    table: Path,
    qc: Path,
    kind: str,
    samples: list[str],
    reading: TableSettings,
    genotypes: GenotypeSettings,
) -> None:
    data = kind_named(kind).read(tables, samples, reading, genotypes)
    print(*data.notes["messages"], sep="\n", file=sys.stderr)
    data.save(matrix)
    quality = kind_named(kind).sample_quality(data)
    write_tsv(quality, table)
    quality.to_json(qc, orient="records", double_precision=15)
