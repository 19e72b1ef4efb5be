"""Reading a list of feature names, such as an expert's panel."""

from pathlib import Path

from bloodmark.errors import InputError, listed
from bloodmark.io.text import read_rows

# Best first, so that biomarkers.tsv gives its `feature` and not its `name`.
HEADERS = ("feature", "mirna", "analyte", "probe", "gene", "biomarker", "marker", "name", "id", "panel")


def read_feature_list(path: Path) -> list[str]:
    """The column under one of the `HEADERS`; without one, the only column or the only row."""
    rows = [cells for _, cells in read_rows(path) if not cells[0].startswith("#")]
    for above, cells in enumerate(rows, start=1):
        titles = [cell.casefold().removesuffix("s") for cell in cells]
        if known := [header for header in HEADERS if header in titles]:
            column = titles.index(known[0])
            rows = [row[column : column + 1] for row in rows[above:]]
            break
    filled = [[cell for cell in row if cell] for row in rows if any(row)]
    if len(filled) > 1 and (wide := [row for row in filled if len(row) > 1]):
        raise InputError(
            f"{path} has several columns, as in {listed(wide[0], 3)}. Head the one with the names `feature`, "
            "and quote any name that holds a comma."
        )
    if not filled:
        raise InputError(f"{path} lists no features. Give one name a line, spelt as in the table.")
    return list(dict.fromkeys(name for row in filled for name in row))
