"""Columns whose heading names no locus, so that the cells must: GL strings, and `allele1` and `allele2`."""

import re
from pathlib import Path

import numpy as np

from bloodmark.errors import InputError
from bloodmark.io.alleles import locus_name

BARE_HEADING = re.compile(r"(?i)(allele|copy)[-_. ]*[12ab]")
GENE = re.compile(r"(?i)([A-Z0-9]+) ?\*")


def name_loci(
    path: Path, headers: list[str], cells: np.ndarray, lines: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The same table, with each locus under its own heading."""
    columns: list[tuple[str, list[str], int]] = []
    for position, header in enumerate(headers):
        texts = cells[:, position].tolist()
        if any("^" in text and "*" in text for text in texts):
            people = [{genes_in(part): part for part in text.split("^")} for text in texts]
            for genes in dict.fromkeys(genes for person in people for genes in person if genes):
                parts = [person.get(genes, "") for person in people]
                columns.append((only_gene(genes, path, header), parts, position))
        elif BARE_HEADING.fullmatch(header):
            locus = only_gene(genes_in(" ".join(texts)), path, header)
            columns.append((f"{locus}_{header[-1]}", texts, position))
        else:
            columns.append((header, texts, position))
    names, texts_by_column, origins = zip(*columns, strict=True) if columns else ((), (), ())
    table = np.array(texts_by_column, object).reshape(len(names), len(cells)).T
    return list(names), table, lines[:, list(origins)]


def genes_in(text: str) -> frozenset[str]:
    return frozenset(map(locus_name, GENE.findall(text)))


def only_gene(genes: frozenset[str], path: Path, header: str) -> str:
    if len(genes) != 1:
        raise InputError(
            f"{path}: neither the heading {header!r} nor its cells show one locus for each pair of alleles. "
            "Give each locus two columns that are named after it, such as A_1 and A_2."
        )
    return next(iter(genes))
