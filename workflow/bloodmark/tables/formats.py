"""What the columns mean in the tables of featureCounts, miRDeep2, mirtop and Illumina's GenomeStudio."""

import re
from dataclasses import dataclass, field
from typing import Literal

SIGNAL = re.compile(r"(.+)[._: ]AVG[._ ]Signal|AVG[._ ]Signal[-._: ](.+)", re.IGNORECASE)
DETECTION = re.compile(
    r"(?:(.+)[-._: ])?Detection(?:[._ ]?(?:P[-._ ]?val(?:ue)?|Score))?(?:[-._: ](.+))?", re.IGNORECASE
)
PROBE_COLUMNS = ("probe_id", "probeid", "id_ref", "targetid")  # the first is the same on every platform
MIRTOP_COLUMNS = re.compile(r"UID|Read|miRNA|Variant|iso_\w+")
# Rows that sum the others, or count reads that fit no feature: miRge, HTSeq and STAR.
TOTALS = re.compile(r"mirnatotal|(grand )?totals?|sum|__\w+|n_(unmapped|multimapping|nofeature|ambiguous)")


@dataclass(frozen=True)
class Tool:
    """How to read a table with one row for each feature."""

    name: str
    samples: list[str]  # for each column, the sample that it measures, or ""
    id_column: int | None = None
    detection: dict[int, int] = field(default_factory=dict)  # from a sample's column to that of its p-values
    repeats: Literal["sum", "max"] | None = None  # how rows of the same name combine
    absent_is_zero: bool = False


def signal_names(header: list[str]) -> list[str]:
    return [(found[1] or found[2]) if (found := SIGNAL.fullmatch(name[:300])) else name for name in header]


def recognise(header: list[str]) -> Tool:
    if header[:6] == ["Geneid", "Chr", "Start", "End", "Strand", "Length"]:
        return Tool("featureCounts", [""] * 6 + header[6:], 0)
    if header[:4] == ["#miRNA", "read_count", "precursor", "total"]:
        samples = ["" if name.endswith("(norm)") else name for name in header[4:]]
        # Each precursor of a miRNA is credited with the same reads, so a sum would count them again.
        return Tool("miRDeep2", [""] * 4 + samples, 0, repeats="max")
    if header[:4] == ["UID", "Read", "miRNA", "Variant"]:
        samples = ["" if MIRTOP_COLUMNS.fullmatch(name) else name for name in header]
        return Tool("mirtop", samples, 2, repeats="sum", absent_is_zero=True)
    return illumina(header)


def illumina(header: list[str]) -> Tool:
    """GenomeStudio names both columns after the sample; GEO's layout puts `Detection Pval` after it."""
    names = signal_names(header)
    signals = {name: column for column, name in enumerate(names) if name != header[column]}
    samples = [name if not signals or name != header[column] else "" for column, name in enumerate(names)]
    places = signals or {name: column for column, name in enumerate(names)}
    detection = {}
    for column, name in enumerate(header):
        if column and (found := DETECTION.fullmatch(name[:300])):
            owner = found[1] or (found[2] if signals else "")
            detection[places.get(owner or "", column - 1)] = column
            samples[column] = ""
    if not signals and not detection:
        return Tool("", header)
    lower = [name.casefold() for name in header]
    probes = next((lower.index(name) for name in PROBE_COLUMNS if name in lower), None)
    return Tool("Illumina", samples, probes, detection)
