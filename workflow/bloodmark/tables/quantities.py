"""Which quantity to read, where a file gives several for each sample and feature."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bloodmark.errors import InputError, listed, suggest
from bloodmark.io.spellings import MISSING
from bloodmark.tables.names import is_numeric

COUNT_NAME = re.compile(r"(?i)((raw|read|est|expected)[\W_]*)?counts?|(num[\W_]*)?reads|unstranded")
VALUE_NAME = re.compile(
    r"(?i)npx|values?|results?|conc(entration)?|quantified[\W_]*value|abundance|signal|c[tq]"
)


@dataclass(frozen=True)
class Quantity:
    """What the user and the kind of data ask for."""

    stated: str | None = None
    counts: bool = False

    def choose(self, offered: Mapping[str, Sequence[str]], path: Path, remark: str = "") -> str:
        """One of the headings, given some cells of each."""
        if self.stated is not None:
            if self.stated not in offered:
                hint = suggest(self.stated, offered)
                raise InputError(f"tables.value_column: {path} has no values called {self.stated!r}. {hint}")
            return self.stated
        numeric = [name for name, cells in offered.items() if holds_numbers(cells)]
        named = list(filter((COUNT_NAME if self.counts else VALUE_NAME).fullmatch, numeric))
        whole = [name for name in numeric if self.counts and all(map(str.isdigit, offered[name]))]
        for found in (numeric, named, whole):
            if len(found) == 1:
                return found[0]
        raise InputError(
            f"{path}: {remark}it is unclear which of {listed(numeric or offered)} holds the measurements. "
            "Name it in `tables.value_column`."
        )


def holds_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in set(cells) if cell.casefold() not in MISSING]
    return is_numeric(sorted(filled)[:: max(1, len(filled) // 100)])
