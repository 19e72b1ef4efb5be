"""The tab-separated tables that users get."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet would run as a formula. Signed numbers and a lone sign are harmless.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*([eE][+-]?\d+)?$)")


def cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return f"'{value}" if FORMULA.match(value) else value
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def write_rows(header: Iterable[str], rows: Iterable[Sequence[object]], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(map(cell, header))
        writer.writerows(map(cell, row) for row in rows)


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    write_rows(table.columns, table.to_numpy(dtype=object, na_value=None).tolist(), path)
