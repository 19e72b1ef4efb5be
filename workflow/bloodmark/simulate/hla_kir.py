"""A stand-in for the HLA and KIR paper's cohort: its design, with invented frequencies and effects.

Planted: DRB1*03 raises the risk only together with C*06, A*30 raises it, and DRB1*16 lowers it.
"""

import gzip
import math
import random
from pathlib import Path

KIND = "genotypes"
CLASS_SIZES = {"RRMS": 218, "PPMS": 81, "control": 619}
# Each locus's allele groups, commonest first.
ALLELES = {
    "A": (2, 30, 32, 1, 24, 11, 3, 33, 26, 29, 68, 23, 31, 25, 66, 69),
    "B": (18, 35, 58, 51, 14, 44, 49, 7, 8, 55, 15, 40, 13, 38, 39, 27, 50, 57, 52, 37, 41, 45, 53, 56, 73),
    "C": (7, 6, 5, 4, 12, 8, 2, 15, 3, 16, 1, 14, 17),
    "DRB1": (3, 16, 11, 4, 1, 7, 15, 13, 14, 10, 12, 8, 9),
}
EXTENDED_HAPLOTYPES = (((30, 18, 5, 3), 0.13), ((2, 58, 7, 16), 0.06))
# Each chromosome has the A or the B motif in the centromeric half of the KIR region, and in the telomeric.
KIR_MOTIFS = (
    (0.35, {"2DL1", "2DL3"}, ({"2DL2", "2DS2"}, {"2DL1", "2DL2", "2DS2", "2DL5", "2DS3"})),
    (0.22, {"3DL1", "2DS4"}, ({"3DS1", "2DL5", "2DS5", "2DS1"}, {"3DS1", "2DL5", "2DS3", "2DS1"})),
)
KIR_GENES = ("2DL1", "2DL2", "2DL3", "2DL5", "3DL1", "2DS1", "2DS2", "2DS3", "2DS4", "2DS5", "3DS1")


def sheet(seed: int) -> list[dict[str, str]]:
    rng = random.Random(seed)
    labels = [label for label, size in CLASS_SIZES.items() for _ in range(size)]
    rng.shuffle(labels)
    return [
        {
            "sample": f"sim{number:03}",
            "label": label,
            "sex": "female" if rng.random() < (0.5 if label == "control" else 0.68) else "male",
        }
        for number, label in enumerate(labels, start=1)
    ]


def haplotype(rng: random.Random) -> tuple[int, ...]:
    draw = rng.random()
    for alleles, frequency in EXTENDED_HAPLOTYPES:
        if (draw := draw - frequency) < 0:
            return alleles
    return tuple(rng.choices(g, [1 / (rank + 2) for rank in range(len(g))])[0] for g in ALLELES.values())


def risk(first: tuple[int, ...], second: tuple[int, ...]) -> float:
    a, _, c, drb1 = zip(first, second, strict=True)
    log_odds = -3.2 + 2.6 * (3 in drb1 and 6 in c) + 0.7 * (30 in a) - 0.9 * (16 in drb1)
    return 1 / (1 + math.exp(-log_odds))


def person(affected: bool, rng: random.Random) -> list[str]:
    while True:
        first, second = haplotype(rng), haplotype(rng)
        if (rng.random() < risk(first, second)) == affected:
            break
    genes: set[str] = set()
    for share, motif_a, motifs_b in KIR_MOTIFS * 2:
        genes |= rng.choice(motifs_b) if rng.random() < share else motif_a
    alleles = [
        f"HLA-{locus}*{n:02}" for locus, *pair in zip(ALLELES, first, second, strict=True) for n in pair
    ]
    return alleles + [str(int(gene in genes)) for gene in KIR_GENES]


def write(folder: Path, rows: list[dict[str, str]], seed: int) -> None:
    rng = random.Random(f"genotypes {seed}")
    header = [
        "sample",
        *(f"{locus}_{n}" for locus in ALLELES for n in (1, 2)),
        *(f"KIR{g}" for g in KIR_GENES),
    ]
    table = [header, *([row["sample"], *person(row["label"] != "control", rng)] for row in rows)]
    text = "".join("\t".join(cells) + "\n" for cells in table)
    (folder / "table.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
