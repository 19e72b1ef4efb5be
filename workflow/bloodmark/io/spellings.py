"""How people and programs write a missing value, a heading or one name in several ways. All in lower case."""

import unicodedata
from collections.abc import Iterable

DASHES = frozenset(["-", "--", "\N{EN DASH}", "\N{EM DASH}"])
# The sequence archives' own words for an unknown value.
WITHHELD = ("missing", "not applicable", "not collected", "not provided", "restricted access")
MISSING = DASHES | {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", ".", "?", *WITHHELD}
# Among numbers these are missing too. Among categories they may be one, as `none` is among treatments.
ND = frozenset(["nd", "n.d.", "n.d", "n/d"])  # "not done" or "not detected"
NOT_MEASURED = ND | frozenset(["none", "not done", "qns", "unknown"])

SAMPLE_HEADERS = frozenset(
    ["sample", "samples", "sample_id", "sample id", "sampleid", "sample_name", "sample name"]
)
SUBJECT_HEADERS = tuple(
    word + ending
    for word in ("subject", "patient", "donor", "participant", "individual")
    for ending in ("", "_id", " id", "-id", ".id", "id")
)


def folded(name: str) -> str:
    """The same for any letter case, and for accents as either macOS or Windows stores them."""
    return unicodedata.normalize("NFC", name).casefold()


def one_spelling(values: Iterable[str]) -> list[str]:
    """The values, with those that differ only in letter case spelt as the first was."""
    first: dict[str, str] = {}
    return [first.setdefault(folded(value), value) for value in values]


def without_missing(cells: list[str]) -> list[str]:
    """A column's cells, with "" for each that is missing. Beside `+`, a dash is a negative result."""
    missing = MISSING - DASHES if "+" in cells else MISSING
    return ["" if cell.casefold() in missing else cell for cell in cells]
