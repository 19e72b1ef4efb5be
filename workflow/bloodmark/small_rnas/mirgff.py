"""IsomiRs as mirGFF3 1.2, the format of the mirtop project."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from bloodmark.small_rnas.variants import Variant

# The digits of a sequence's "licence plate", which is its UID.
DIGITS = "BD0EF1HI2JK3LM4NO5PQ6RS7UV8WX9YZ"
BASE_4 = str.maketrans("ACGT", "0123")
# The last position of each region of a miRNA, and what a substitution there is called.
REGIONS = ((1, ""), (7, "_seed"), (8, "_central_offset"), (12, "_central"), (17, "_central_supp"))


@cache
def escaped(name: str) -> str:
    return quote(name, safe="*:|/()+")


@cache
def plate_digits(bases: str) -> str:
    """Five bases take two digits. Fewer are numbered on from all shorter words, and take one digit if they can."""
    is_whole = len(bases) == 5
    high, low = divmod(int(bases.translate(BASE_4), 4) + (0 if is_whole else (4 ** len(bases) - 4) // 3), 32)
    return (DIGITS[high] if high or is_whole else "") + DIGITS[low]


def licence_plate(sequence: str) -> str:
    digits = [plate_digits(sequence[start : start + 5]) for start in range(0, len(sequence), 5)]
    return f"iso-{len(sequence)}-{''.join(digits)}"


def variant_field(variant: Variant) -> str:
    """Shifts are along the hairpin, so an isomiR that starts early has a negative iso_5p."""
    parts = [
        f"iso_{side}:{shift:+d}" for side, shift in (("5p", variant.start), ("3p", variant.end)) if shift
    ]
    if variant.added:
        parts.append(f"iso_add3p:{len(variant.added)}")
    if changed := variant.substitution:
        parts.append("iso_snv" + next((name for last, name in REGIONS if changed.position <= last), ""))
    return ",".join(parts) or "NA"


def cigar(variant: Variant) -> str:
    core, changed = len(variant.sequence) - len(variant.added), variant.substitution
    runs = [changed.position - 1, core - changed.position] if changed else [core]
    matched = (changed.expected if changed else "").join([f"{run}M" if run else "" for run in runs])
    return matched + "I" * len(variant.added)


def write_mirgff(
    isomirs: Iterable[tuple[Variant, list[int]]], samples: Sequence[str], source: str, path: Path
) -> None:
    """Each isomiR is listed once with its counts, in the first hairpin that fits it best."""
    with path.open("w", encoding="utf-8") as stream:
        stream.write(
            f"## mirGFF3. VERSION 1.2\n## source-ontology: {source}\n## TOOLS: bloodmark\n"
            f"## COLDATA: {','.join(map(escaped, samples))}\n"
        )
        for variant, row in isomirs:
            sequence, changes = variant.sequence, variant_field(variant)
            hairpin, before = escaped(variant.site.hairpin.name), variant.site.start + variant.start
            stream.write(
                f"{hairpin}\t{source}\t{'ref_miRNA' if changes == 'NA' else 'isomiR'}\t{max(before, 0) + 1}\t"
                f"{before + len(sequence) - len(variant.added)}\t0\t+\t.\t"
                f"Read={sequence};UID={licence_plate(sequence)};Name={escaped(variant.molecule)};"
                f"Parent={hairpin};Variant={changes};Cigar={cigar(variant)};"
                f"Expression={','.join(map(str, row))};Filter=Pass;Hits={1 + len(variant.also_matches)}\n"
            )
