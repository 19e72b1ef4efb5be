"""How an insert differs from the entry that it matches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bloodmark.reads.kernels.codes import UNKNOWN
from bloodmark.small_rnas.hairpins import Site
from bloodmark.small_rnas.matching import Matcher

BLANK = chr(UNKNOWN)


class Substitution(NamedTuple):
    position: int  # in the insert, from 1
    expected: str
    read: str


class Variant(NamedTuple):
    sequence: str
    molecule: str
    site: Site
    start: int  # its first base's place in the entry, from 0
    end: int  # bases beyond the entry's end, without the added ones; negative if it stops short
    added: str  # at the 3' end, where the template has others
    substitution: Substitution | None
    also_matches: list[str]

    def __str__(self) -> str:
        """Empty for a mature RNA's own sequence. A sign says whether an end gained or lost bases."""
        rna = self.site.rna
        if rna.is_mature:
            parts = [f"{side} {shift:+d}" for side, shift in (("5'", -self.start), ("3'", self.end)) if shift]
        else:
            parts = [f"bases {max(self.start, 0) + 1} to {len(rna.sequence) + min(self.end, 0)}"]
        if self.added:
            parts.append(f"added {self.added}")
        if self.substitution:
            parts.append("{1}{0}{2}".format(*self.substitution))
        return ", ".join(parts)


def describe_variants(sequences: Sequence[str], matcher: Matcher) -> Iterator[Variant | None]:
    """For each sequence; None if it matches nothing."""
    matches = matcher.match_sequences(sequences)
    names, origins = matcher.names.tolist(), matcher.origins.tolist()
    for sequence, entry, start, core, rival, molecule in zip(
        sequences, *(values.tolist() for values in matches), strict=True
    ):
        if entry < 0:
            yield None
            continue
        site, name, place = matcher.sites[entry], names[molecule], origins[entry] + start
        template, substitution = matcher.text[place : place + core], None
        if not sequence.startswith(template):
            for at, (expected, read) in enumerate(zip(template, sequence, strict=False), start=1):
                if expected not in (read, BLANK):
                    substitution = Substitution(at, expected.replace(".", "N"), read)
                    break
        others = [twin for twin in matcher.twins.get(site.rna.sequence, ()) if twin != name]
        if rival >= 0:
            others.append(matcher.sites[rival].rna.name)
        end = start + core - len(site.rna.sequence)
        yield Variant(sequence, name, site, start, end, sequence[core:], substitution, others)
