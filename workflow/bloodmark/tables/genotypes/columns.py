"""Which columns of a table hold a locus's two alleles, and which a KIR gene."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bloodmark.errors import InputError, listed
from bloodmark.io.alleles import locus_name

# R puts an X before a name that starts with a digit.
KIR_GENE = re.compile(r"(?:KIR|X)?[-_. ]?([23]D[LSP]\d[A-Z0-9]*?(?:[-_. ][A-Z]+)?)")
HLA_LOCUS = re.compile(r"[ABCEFG]|D[RQPMO][AB]?\d?|DRB3\D?4\D?5|MIC[AB]")
# In order of preference, since `DRB1_1` is a copy of DRB1, and `DRB11` too, but not of DRB.
COPY = (
    re.compile(r"(.+?)[-_. ]*(?:ALLELE|COPY)[-_. ]*[12AB]"),
    re.compile(r"(.+?)[-_. ]+A?[12]|(.+?)[-_. ]+[AB]|(.+?) ?[(\[][12][)\]]"),
    re.compile(r"(?:ALLELE|COPY)[-_. ]?[12][-_. ]+(.+)"),
    re.compile(r"(.+)[12]"),
)


def gene_name(header: str) -> str:
    """A locus or KIR gene in its one spelling."""
    name = locus_name(header)
    return f"KIR{match[1]}" if (match := KIR_GENE.fullmatch(name)) else name


def is_kir(name: str) -> bool:
    return KIR_GENE.fullmatch(name) is not None


def group_columns(headers: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the columns that share a locus. Other columns stand alone, under their own names."""
    names = [gene_name(header) for header in headers]
    groups: dict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        groups[name].append(position)
    for pattern in COPY:
        copies = defaultdict(list)
        for name, positions in groups.items():
            match = pattern.fullmatch(name)
            whole = is_kir(name) or (pattern is COPY[-1] and HLA_LOCUS.fullmatch(name))
            if match and not whole and len(positions) == 1:
                copies[gene_name(next(filter(None, match.groups())))].append(name)
        for locus, members in copies.items():
            # `A, A.1` is how R and pandas rename a repeated header.
            if len(members) > 1 or (
                pattern is not COPY[-1] and (locus in groups or HLA_LOCUS.fullmatch(locus))
            ):
                groups[locus] += [position for name in members for position in groups.pop(name)]
    return dict(groups)


def check_count(path: Path, locus: str, headers: Sequence[str]) -> None:
    if len(headers) > 2:
        raise InputError(
            f"{path}: the columns {listed(headers)} all seem to be of locus {locus}. "
            f"Keep two, such as {locus}_1 and {locus}_2."
        )
    if len(headers) == 1 and gene_name(headers[0]) != locus:
        raise InputError(
            f"{path}: the column {headers[0]!r} holds one allele of locus {locus}, and none holds the other. "
            f"Name the two {locus}_1 and {locus}_2."
        )
