"""Real human sequences for simulated libraries, from the reference that ships."""

from itertools import islice

from bloodmark.paths import SMALL_RNAS
from bloodmark.small_rnas.reference import MIRNA, read_rnas

# The haemolysis markers, and two of the commonest miRNAs of plasma.
FIRST = ("hsa-miR-451a", "hsa-miR-16-5p", "hsa-miR-486-5p", "hsa-miR-23a-3p")
# Each with the bases of it that a library holds, and its share beside the miRNAs' 1.
OTHERS = {
    "RNY4": (slice(32), 0.08),
    "tRNA-Gly-GCC": (slice(31), 0.05),
    "RNA28S": (slice(29), 0.03),
    "cel-miR-39-3p": (slice(None), 0.02),
}
WORD = 9


def unrelated_mirnas(count: int) -> dict[str, str]:
    """`FIRST`, then miRBase's oldest entries. No two share a 9-mer, so a planted change belongs to one alone."""
    mirnas = {rna.name: rna.sequence for rna in read_rnas(SMALL_RNAS) if rna.biotype == MIRNA}
    taken: set[str] = set()

    def is_new(name: str) -> bool:
        words = {mirnas[name][start : start + WORD] for start in range(len(mirnas[name]) - WORD + 1)}
        if new := len(mirnas[name]) >= 21 and taken.isdisjoint(words):
            taken.update(words)
        return new

    return {name: mirnas[name] for name in islice(filter(is_new, [*FIRST, *mirnas]), count)}


def other_rnas() -> dict[str, float]:
    """Sequences, with their shares."""
    first = {rna.name: rna.sequence for rna in reversed(read_rnas(SMALL_RNAS))}
    return {first[name][part]: share for name, (part, share) in OTHERS.items()}
