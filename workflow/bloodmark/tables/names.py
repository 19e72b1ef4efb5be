"""Which of a table's rows or columns names things, judged by what it holds."""

import re
from collections import Counter
from collections.abc import Sequence

from bloodmark.io.spellings import MISSING, SAMPLE_HEADERS, SUBJECT_HEADERS

NUMERIC = re.compile(r"[<>+-]?\s*[.,]?\d[\d.,eE+-]*")
WELL = re.compile(r"[A-P][0-2]?\d")
MIN_WELLS = 8  # C3 and C4 are proteins
MAX_CLASSES = 12  # of probes
ID_HEADING = re.compile(r"(?i:(.*[\W_])?id([\W_].*)?)|.*[a-z]I[Dd]")
CONTROL = re.compile(
    r"((pos|neg|positive|negative|inc|incubation|det|detection|ext|extension|amp|amplification|internal"
    r"|hybridi[sz]ation)[\W_]*(control|ctrl)s?([\W_]*(\d|elution))?)|spike[\W_]*ins?|spuriomer"
    r"|non-(biotin|cleavable)|qc[ _].+|plate[\W_]*id",
    re.IGNORECASE,
)
ENDOGENOUS = re.compile(r"endogenous\d*s?", re.IGNORECASE)


def is_numeric(cells: Sequence[str]) -> bool:
    sampled = cells[:200]
    numbers = sum(bool(NUMERIC.fullmatch(cell)) or cell.casefold() in MISSING for cell in sampled)
    return 2 * numbers > len(sampled)


def is_id_heading(heading: str) -> bool:
    lower = heading.casefold()
    return lower in SAMPLE_HEADERS or lower in SUBJECT_HEADERS or bool(ID_HEADING.fullmatch(heading))


def is_row_numbers(names: Sequence[str]) -> bool:
    return any(all(name == str(number) for number, name in enumerate(names, start)) for start in (0, 1))


def best_names(candidates: Sequence[Sequence[str]]) -> int:
    """The first list that tells things apart about as well as any does. Positions are the last resort."""

    def distinct(names: Sequence[str]) -> int:
        wells = len(names) >= MIN_WELLS and all(map(WELL.fullmatch, names))
        return 0 if wells or is_row_numbers(names) else len(set(names) - {""})

    counts = [distinct(names) for names in candidates]
    if max(counts) < len(set(candidates[0]) - {""}) / 2:
        return 0  # positions still do better than a few categories
    return next(index for index, count in enumerate(counts) if count >= 0.8 * max(counts))


def told_apart(names: Sequence[str], ids: Sequence[str]) -> list[str]:
    """The names, with its id after each that is repeated, as an assay is on two panels."""
    uses = Counter(names)
    return [
        f"{name} ({id_})" if uses[name] > 1 and id_ else name for name, id_ in zip(names, ids, strict=True)
    ]


def controls_among(names: Sequence[str], annotation: Sequence[str]) -> set[str]:
    classes = control_classes(annotation)
    return {name for name, cell in zip(names, annotation, strict=False) if cell in classes}


def control_classes(cells: Sequence[str]) -> set[str]:
    """Those of an annotation's values that mark a control probe or a QC measure.

    `Positive` and `Negative` may be a mass spectrometer's modes, so they count only beside `Endogenous`.
    """
    classes = set(cells) - {""}
    if endogenous := set(filter(ENDOGENOUS.fullmatch, classes)):
        others = classes - endogenous
        if any(name.casefold().startswith(("pos", "neg", "housekeep", "ligat")) for name in others):
            return others
    return set(filter(CONTROL.fullmatch, classes))
