"""Probe maps and GMT gene sets."""

import re
from collections.abc import Iterable
from pathlib import Path

from bloodmark.errors import InputError, listed
from bloodmark.io.spellings import MISSING
from bloodmark.io.text import read_rows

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
    header, rows = split_header([row for row in read_rows(path) if not row[1][0].startswith(NOTES)])
    if not rows:
        raise InputError(f"{path} lists no probes. Give a table with the columns `ID` and `Gene Symbol`.")
    width = max(len(cells) for _, cells in rows)
    symbol = symbol_column(header)
    if symbol is None and width != 2:
        raise InputError(
            f"{path}, row {rows[0][0]}: none of the columns {listed(rows[0][1])} is known to hold gene symbols. "
            "Name that column `Gene Symbol`."
        )
    ids = {
        column: {cell_at(cells, column) for _, cells in rows} - {""}
        for column in range(max(width, 2))
        if column != symbol
    }
    probe = max(ids, key=lambda column: (len(ids[column] & known.keys()), bool(cell_at(header, column))))
    symbol = 1 - probe if symbol is None else symbol
    matches = len(ids[probe] & known.keys())
    # Platforms share a few control probes, so some matches prove nothing.
    if not matches or 2 * matches < min(len(known), len(ids[probe])):
        line, stranger = next((n, cell) for n, cells in rows if (cell := cell_at(cells, probe)) not in known)
        raise InputError(
            f"{path}, row {line}, column {cell_at(header, probe) or probe + 1!r}: {stranger!r} is not a feature of "
            f"the table, and only {matches} of the map's probes are. The table has {listed(known, 3)}. "
            "Give the map of the same platform."
        )
    genes: dict[str, set[str]] = {}
    for _, cells in rows:
        if cell_at(cells, probe) in known and (found := symbols_in(cell_at(cells, symbol))):
            genes.setdefault(cells[probe], set()).update(found)
    if not genes:
        raise InputError(
            f"{path}, column {cell_at(header, symbol) or symbol + 1!r}: no probe of the table has a gene symbol. "
            "Fill it in, or name another column `Gene Symbol`."
        )
    return {feature: JOINER.join(sorted(symbols)) for feature, symbols in genes.items()}


def symbol_column(header: list[str]) -> int | None:
    names = [re.sub("[^a-z]", "", cell.casefold()) for cell in header]
    return next((names.index(name) for name in SYMBOL_HEADERS if name in names), None)


def split_header(rows: Grid) -> tuple[list[str], Grid]:
    """The row that names a symbol column and the rows below it; without one, all rows but titles."""
    for index, (_, header) in enumerate(rows[:50]):
        if len(header) > 1 and symbol_column(header) is not None:
            below = rows[index + 1 :]
            # R's write.table gives its row names no heading.
            shifted = 2 * sum(len(cells) == len(header) + 1 for _, cells in below) > len(below)
            return [""] * shifted + header, below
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
    for line, cells in read_rows(path):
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
