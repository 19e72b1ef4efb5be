"""Probe maps and GMT gene sets."""

import re
from collections.abc import Iterable
from pathlib import Path

from bloodmark.errors import InputError, listed
from bloodmark.study.grid import read_grid
from bloodmark.tables.spellings import MISSING

JOINER = " /// "
BETWEEN_SYMBOLS = re.compile(r"///|[;,|]")
# The symbol's column in GEO platforms, Affymetrix and Illumina annotation, BioMart and Bioconductor, best first.
SYMBOL_HEADERS = (
    *("genesymbol", "symbol", "hgncsymbol", "genesymbols", "symbols"),
    *("ilmngene", "externalgenename", "genename", "gene"),
)
NOTES = ("#", "!", "^")

Grid = list[tuple[int, list[str]]]


def read_probe_map(path: Path, features: Iterable[str]) -> dict[str, str]:
    """The gene of each feature that has one. Several genes are joined by `JOINER`."""
    known = dict.fromkeys(features)
    rows = [(line, cells) for line, cells in read_grid(path) if not cells[0].startswith(NOTES)]
    header, rows = split_header(rows)
    if not rows:
        raise InputError(f"{path} lists no probes. Give a table with the columns `ID` and `Gene Symbol`.")
    names = [re.sub("[^a-z]", "", cell.casefold()) for cell in header]
    symbol = next((names.index(name) for name in SYMBOL_HEADERS if name in names), None)
    width = max(len(cells) for _, cells in rows)
    if symbol is None and width != 2:
        raise InputError(
            f"{path}, row {rows[0][0]}: none of the columns {listed(rows[0][1])} is known to hold gene symbols. "
            "Name that column `Gene Symbol`."
        )
    matches = {
        column: len(known.keys() & {cell_at(cells, column) for _, cells in rows})
        for column in range(max(width, 2))
        if column != symbol
    }
    probe = max(matches, key=matches.__getitem__)
    # Platforms share a few control probes, so some matches prove nothing.
    if 2 * matches[probe] < min(len(known), len({cell_at(cells, probe) for _, cells in rows})):
        line, stranger = next((n, cell) for n, cells in rows if (cell := cell_at(cells, probe)) not in known)
        raise InputError(
            f"{path}, row {line}, column {cell_at(header, probe) or probe + 1!r}: {stranger!r} is not a feature of "
            f"the table, and only {matches[probe]} of the map's probes are. The table has {listed(known, 3)}. "
            "Give the map of the same platform."
        )
    genes: dict[str, set[str]] = {}
    for _, cells in rows:
        if cell_at(cells, probe) in known:
            found = symbols_in(cell_at(cells, 1 - probe if symbol is None else symbol))
            genes.setdefault(cells[probe], set()).update(found)
    return {feature: JOINER.join(sorted(symbols)) for feature, symbols in genes.items() if symbols}


def split_header(rows: Grid) -> tuple[list[str], Grid]:
    """The row that names a symbol column and the rows below it; without one, all rows but titles."""
    for index, (_, cells) in enumerate(rows[:50]):
        if len(cells) > 1 and any(re.sub("[^a-z]", "", cell.casefold()) in SYMBOL_HEADERS for cell in cells):
            return cells, rows[index + 1 :]
    first = next((index for index, (_, cells) in enumerate(rows) if len(cells) > 1), 0)
    return [], rows[first:]


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def symbols_in(cell: str) -> set[str]:
    parts = (part.strip() for part in BETWEEN_SYMBOLS.split(cell))
    return {part for part in parts if part.strip("-") and part.casefold() not in MISSING}


def read_gene_sets(path: Path) -> dict[str, set[str]]:
    """Each set's name and symbols, from rows of a name, a description and then the genes."""
    sets: dict[str, set[str]] = {}
    for line, cells in read_grid(path):
        if cells[0].startswith("#"):
            continue
        if not cells[0] or (len(cells) == 1 and len(cells[0].split()) > 1 and sets):
            raise InputError(
                f"{path}, row {line}, column 1: a GMT row is a name, a description and genes, parted by tabs."
            )
        # Enrichr's libraries may follow each gene with ",weight".
        if genes := {cell.partition(",")[0] for cell in cells[2:] if cell}:
            sets.setdefault(cells[0], set()).update(genes)
    if not sets:
        raise InputError(
            f"{path} holds no gene sets. Each row of a GMT file is a name, a description and genes, parted by tabs."
        )
    return sets
