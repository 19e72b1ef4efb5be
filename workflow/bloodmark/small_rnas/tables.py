"""The tables in counts/."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.io.tsv import cell, write_rows
from bloodmark.small_rnas.composition import biotypes_of, composition
from bloodmark.small_rnas.mirgff import write_mirgff
from bloodmark.small_rnas.reference import MIRNA, UNASSIGNED
from bloodmark.small_rnas.variants import Variant

# R takes a prime for a quotation mark.
AS_A_NAME = str.maketrans({"'": "p", " ": None})

Rows = Iterable[tuple[str, np.ndarray]]  # names, with their count in each sample


def write_tables(
    counted: Dataset, isomirs: list[Variant], counts: np.ndarray, source: str, folder: Path
) -> None:
    """`counts` is isomiRs x samples, and `source` the database that mirGFF3 is to name."""
    folder.mkdir(parents=True, exist_ok=True)
    samples, biotypes = counted.samples.tolist(), biotypes_of(counted)
    mirnas = commonest_first(counted, biotypes == MIRNA)
    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    for row in np.argsort(-counts.sum(axis=1), kind="stable").tolist():
        rows_of[isomirs[row].molecule].append(row)

    def isomir_rows() -> Iterator[tuple[str, np.ndarray]]:
        for mirna, whole in mirnas:
            yield from ((isomir_name(isomirs[row]), counts[row]) for row in rows_of[mirna])
            if (rest := whole - counts[rows_of[mirna]].sum(axis=0)).any():
                yield f"{mirna}:rare", rest

    write_counts(mirnas, samples, folder / "mirna.tsv")
    write_counts(
        commonest_first(counted, ~np.isin(biotypes, (MIRNA, UNASSIGNED))), samples, folder / "other.tsv"
    )
    write_counts(isomir_rows(), samples, folder / "isomirs.tsv")
    listed = ((isomirs[row], counts[row].tolist()) for mirna, _ in mirnas for row in rows_of[mirna])
    write_mirgff(listed, samples, source, folder / "isomirs.gff")
    by_biotype = composition(counted).items()
    rows = ((sample, biotype, own[row]) for row, sample in enumerate(samples) for biotype, own in by_biotype)
    write_rows(["sample", "biotype", "count"], rows, folder / "composition.tsv")


def isomir_name(isomir: Variant) -> str:
    return f"{isomir.molecule}:{str(isomir).translate(AS_A_NAME) or 'canonical'}:{isomir.sequence}"


def commonest_first(counted: Dataset, wanted: np.ndarray) -> Rows:
    counts = counted.values[:, wanted].T
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    return list(zip(counted.features[wanted][order].tolist(), counts[order], strict=True))


def write_counts(rows: Rows, samples: list[str], path: Path) -> None:
    """Millions of whole numbers need none of the care that `write_rows` gives each cell."""
    write_rows(["name", *samples], [], path)
    with path.open("a", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows([cell(name), *counts.tolist()] for name, counts in rows)
