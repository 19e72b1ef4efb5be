"""Writes resources/mirnas.txt, the known miRNAs on which read layouts are anchored.

Usage: write_mirnas.py MATURE_FASTA, with miRBase 22's mature.fa or its human part.
"""

import sys
from pathlib import Path

from Bio.SeqIO.FastaIO import SimpleFastaParser

from bloodmark.reads.mirnas import KNOWN_MIRNAS, SEED

CREDIT = (
    "# Human mature miRNAs of miRBase 22 (mirbase.org; Kozomara, Birgaoanu and Griffiths-Jones 2019), which is in the\n"
    "# public domain. Written by scripts/write_mirnas.py.\n"
)
MIN_TRIPLETS = 8  # repeats with fewer different ones turn up in any library


def anchors(fasta: Path) -> list[str]:
    """Of the miRNAs that start alike, the first."""
    found: dict[str, str] = {}
    with fasta.open() as stream:
        for title, rna in SimpleFastaParser(stream):
            mirna = rna.upper().replace("U", "T")
            triplets = {mirna[i : i + 3] for i in range(SEED - 2)}
            if title.startswith("hsa-") and len(mirna) >= SEED + 4 and len(triplets) >= MIN_TRIPLETS:
                found.setdefault(mirna[:SEED], mirna)
    return sorted(found.values())


if __name__ == "__main__":
    KNOWN_MIRNAS.write_text(CREDIT + "".join(f"{mirna}\n" for mirna in anchors(Path(sys.argv[1]))))
