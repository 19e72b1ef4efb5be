"""Where library kits put the insert in a read."""

import csv
import re
from dataclasses import dataclass
from functools import cache

from bloodmark.errors import InputError, listed
from bloodmark.io.spellings import MISSING
from bloodmark.paths import RESOURCES

SHORTEST_ADAPTER, LONGEST_ADAPTER = 8, 64  # the kernel compares 64 bases at once
UNSTATED = {"auto", "unknown", "detect"}


@dataclass(frozen=True)
class Layout:
    """A read holds `random_5p` bases, the insert, `random_3p` bases, the adapter and a UMI, in that order."""

    adapter: str = ""
    random_5p: int = 0
    random_3p: int = 0
    umi_length: int = 0

    def __str__(self) -> str:
        parts = (
            self.random_5p and f"{self.random_5p}N",
            "insert",
            self.random_3p and f"{self.random_3p}N",
            self.adapter,
            self.umi_length and f"{self.umi_length}-nt UMI",
        )
        return " + ".join(part for part in parts if part)


@cache
def kit_table() -> list[dict[str, str]]:
    with (RESOURCES / "kits.tsv").open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@cache
def kits() -> dict[str, Layout]:
    numbers = ("random_5p", "random_3p", "umi_length")
    return {row["kit"]: Layout(row["adapter"], *(int(row[name]) for name in numbers)) for row in kit_table()}


def check_adapter(text: str) -> str:
    """The adapter in capitals, as DNA."""
    adapter = text.strip().upper().replace("U", "T")
    if adapter and not re.fullmatch(f"[ACGT]{{{SHORTEST_ADAPTER},{LONGEST_ADAPTER}}}", adapter):
        raise InputError(
            f"The adapter {text!r} must be {SHORTEST_ADAPTER} to {LONGEST_ADAPTER} of the letters A, C, G and T. "
            "Give random bases beside it as reads.random_3p or reads.umi_length."
        )
    return adapter


@cache
def check_kit(name: str) -> str:
    """The table's name for a kit as a user wrote it; an adapter's sequence in capitals; "" if none is stated."""
    plain = re.sub("[^a-z0-9]", "", name.casefold())
    if plain in UNSTATED or {plain, name.casefold()} & MISSING:
        return ""
    if re.fullmatch("[acgtun]{6,}", plain):
        return check_adapter(plain)
    # The table puts the more specific of two names later.
    for row in reversed(kit_table()):
        if any(re.search(word, plain) for word in row["words"].split()):
            return row["kit"]
    raise InputError(
        f"The kit {name!r} is not known. Choose from {listed(kits(), 20)}, give the adapter's sequence, "
        "or leave it empty to have the layout found from the reads."
    )
