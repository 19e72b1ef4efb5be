"""Tells the second mates of paired reads from further lanes."""

import re
from collections.abc import Sequence

from bloodmark.reads.blocks import pack_text
from bloodmark.reads.files import ReadFile, pair_id, read_id
from bloodmark.reads.parts import marks

# An instrument's coordinates or an archive's accession, which no other read has.
UNIQUE_ID = re.compile(r"(:\d+){3}|^[SED]RR\d+\.\d|L\dC\d{3}R\d{3}")
COMPLEMENT = str.maketrans("ACGT", "TGCA")
OVERLAP = 12


def first_mates(files: list[ReadFile]) -> list[ReadFile]:
    """Without each file that is the second mate of another."""
    kept: list[ReadFile] = []
    for file in files:
        other = next((i for i, earlier in enumerate(kept) if are_mates(earlier, file)), None)
        if other is None:
            kept.append(file)
        else:
            kept[other] = max(kept[other], file, key=likely_first)
    return kept


def are_mates(one: ReadFile, other: ReadFile) -> bool:
    if not one.titles or not other.titles:
        return False
    if one.mate() and other.mate():
        return one.mate() != other.mate() and pair_id(one.titles[0]) == pair_id(other.titles[0])
    pairs = list(zip(one.titles, other.titles, strict=False))
    if any(pair_id(ours) != pair_id(theirs) for ours, theirs in pairs):
        return False
    # Lanes whose reads were merely numbered have equal titles too.
    return bool(UNIQUE_ID.search(read_id(one.titles[0]))) or overlap(one.reads, other.reads)


def overlap(reads: Sequence[str], others: Sequence[str]) -> bool:
    """Whether most reads hold a stretch of the opposite strand of their counterpart."""

    def meet(read: str, other: str) -> bool:
        opposite = other.translate(COMPLEMENT)[::-1]
        return any(opposite[i : i + OVERLAP] in read for i in range(len(opposite) - OVERLAP + 1))

    return 2 * sum(map(meet, reads, others)) > min(len(reads), len(others))


def likely_first(file: ReadFile) -> tuple[bool, bool, int]:
    """Without a mark, the first mates are those that read miRNAs forwards and run into the 3' adapter."""
    adapters, offsets, _ = marks(pack_text(file.reads))
    return file.mate() == "1", file.mate() != "2", int((adapters >= 0).sum() + (offsets >= 0).sum())
