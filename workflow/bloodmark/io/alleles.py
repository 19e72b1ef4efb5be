"""The spellings of an HLA allele, reduced to one: the locus, `*`, and fields parted by colons."""

import re
from collections import defaultdict
from functools import cache

import numpy as np

from bloodmark.io.spellings import MISSING, NOT_MEASURED

# Beside the usual words for a missing value.
UNTYPED = re.compile(r"N\.?[DT]\.?|UNK|UNTYPED|NOT[ _]TYPED|BLANK|X+|[-.?*\u2013\u2014]+|-99?")
UNTYPED_SUFFIX = " untyped"
# A locus is used at the finest resolution that this share of its typed alleles reach.
RESOLVED_SHARE = 0.95
# So many people with only coarser alleles, and so many times more than chance gives, were typed another way.
MIN_GROUP, BEYOND_CHANCE = 3, 5
# After the fields: an expression suffix, the letter of a G or P group, or an NMDP code in place of a field.
FIELDS = re.compile(r"(\d+(?:[:_]\d+){0,3})(?:([NLSCAQGP])|:?[A-Z]{2,5})?")
GENE = re.compile(r"([A-Z0-9]+) ?\*\s*(.*)")
LETTER_CODE = re.compile(r"[A-Z]{1,2}")
THREE_DIGIT_GENES = ("KIR", "MIC")


def locus_name(text: str) -> str:
    name = re.sub(r"^HLA[-_. ]?", "", text.strip().upper())
    return "C" if name == "CW" else name


def is_untyped(text: str) -> bool:
    word = text.strip().casefold()
    return word in MISSING or word in NOT_MEASURED or UNTYPED.fullmatch(word.upper()) is not None


def parse_allele(text: str, locus: str) -> str:
    """The allele at its full resolution, or "" if untyped. ValueError says why it cannot be read."""
    text = text.strip().upper()
    if is_untyped(text):
        return ""
    if LETTER_CODE.fullmatch(text):
        return f"{locus}*{text}"
    first, *others = re.split(r"\s*/\s*", text)
    allele = parse_one(first, locus)
    for other in others:
        # In `02:01/09` the alternative stands for the last field alone.
        short = other.isdigit() and len(other) <= 3 and ":" in allele
        alternative = f"{allele.rpartition(':')[0]}:{other}" if short else parse_one(other, locus)
        while allele and not covers(allele, alternative):
            allele = allele.rpartition(":")[0]
    return allele


def parse_code(text: str, locus: str) -> str:
    code = re.sub(r"[*:+]", "_", text.upper())
    return "" if is_untyped(text) or not text.strip("0") else f"{locus}*{code}"


def parse_one(text: str, locus: str) -> str:
    gene, rest, starred = split_gene(re.sub(r"^HLA[-_. ]?", "", text), locus)
    if is_untyped(rest):
        return ""
    # A column of numbers with gaps comes back from pandas as 401.0.
    match = FIELDS.fullmatch(rest.removesuffix(".0"))
    if match is None:
        raise ValueError("is not an allele")
    fields = re.split("[:_]", match[1])
    if len(fields) == 1:
        fields = split_digits(fields[0], locus, starred)
    # Zeros stand for fields that were not typed; a spreadsheet also adds them, taking 02:01 for a time.
    while fields and int(fields[-1]) == 0:
        fields.pop()
    if any(int(field) == 0 or len(field) > 4 for field in fields):
        raise ValueError("is not an allele")
    null = "N" if match[2] == "N" else ""
    return f"{gene}*{':'.join(field.zfill(2) for field in fields)}{null}" if fields else ""


def split_gene(text: str, locus: str) -> tuple[str, str, bool]:
    """The name to write before `*`, the fields, and whether the text had a `*`."""
    if match := GENE.fullmatch(text):
        gene = locus_name(match[1])
        if gene == locus or gene in (f"{locus}1", f"{locus}B1") or locus in (f"{gene}1", f"KIR{gene}"):
            return locus, match[2], True
        if re.fullmatch(r"DRB3\D?4\D?5", locus) and gene in ("DRB3", "DRB4", "DRB5"):
            return f"{locus}*{gene}", match[2], True
        raise ValueError(f"is an allele of {gene}, not of {locus}")
    # Serological names shorten the locus: DR15 for DRB1, Cw7 for C.
    prefixes = "|".join(map(re.escape, (locus, locus[:2])))
    return locus, re.sub(rf"^(({prefixes})W?[-_ ]?(?=\d)|\*)", "", text), text.startswith("*")


def split_digits(digits: str, locus: str, starred: bool) -> list[str]:
    """Fields written without colons: `0201`, or `201` once a spreadsheet has dropped the zero."""
    if len(digits) > 9:
        raise ValueError("is not an allele")
    if locus.startswith(THREE_DIGIT_GENES):
        return [digits[:3].zfill(3), *re.findall("..?", digits[3:])]
    if len(digits) == 3 and (starred or digits.startswith("0")):
        return [digits.removeprefix("0")]
    # Five digits are the names used until 2002, whose third field had one digit.
    return re.findall("..?", digits.zfill(len(digits) + 1) if len(digits) in (3, 7) else digits)


def locus_of(allele: str) -> str:
    return allele.partition("*")[0]


def depth(allele: str) -> int:
    return allele.count(":") + 1


def cut(allele: str, resolution: int) -> str:
    """The first fields. A null allele makes no protein, so it keeps its N and stays apart."""
    if depth(allele) <= resolution:
        return allele
    return ":".join(allele.split(":")[:resolution]) + ("N" if allele.endswith("N") else "")


def covers(group: str, allele: str) -> bool:
    return allele == group or allele.startswith(f"{group}:")


@cache
def ascending(allele: str) -> tuple[bool, tuple[str, ...]]:
    """A sort key: by the numbers in each field, untyped last."""
    return not allele, tuple(part.zfill(6) for part in re.findall(r"\d+|\D+", allele))


def columns_by_locus(features: np.ndarray) -> dict[str, list[int]]:
    """Two columns for each locus (`A_1`, `A_2`) and one for each KIR gene, in the order of their names."""
    columns = defaultdict(list)
    for index, name in enumerate(features.tolist()):
        columns[name.removesuffix("_1").removesuffix("_2")].append(index)
    return dict(sorted(columns.items()))


def common_depth(alleles: np.ndarray) -> int:
    """The resolution that nearly all of these alleles reach, and every group of people. A row is a person.

    Groups typed at different resolutions could otherwise be told apart by that alone, however small one is.
    """
    depth_of = {allele: depth(allele) if allele else 0 for allele in set(alleles.ravel().tolist())}
    found = sorted(set(depth_of.values()) - {0})
    if len(found) < 2:
        return max(found, default=1)
    depths = np.array([depth_of[allele] for allele in alleles.ravel().tolist()]).reshape(len(alleles), -1)
    common = int(np.quantile(depths[depths > 0], 1 - RESOLVED_SHARE, method="lower"))
    people = depths.max(axis=1)[depths.any(axis=1)]
    for fields in range(found[0], common):
        # An ambiguous call coarsens one allele here and there, and another laboratory both of a person's.
        by_chance = len(people) * np.mean(depths[depths > 0] <= fields) ** 2
        if np.count_nonzero(people <= fields) >= max(MIN_GROUP, BEYOND_CHANCE * by_chance):
            return fields
    return common
