"""Layouts composed at random: nearly every insert is right, or the sample's QC says that it is not."""

import random
from collections import Counter

import pytest
from read_files import CATALOGUE, fastq, inserts, saved

from bloodmark.reads.kits import kits
from bloodmark.reads.mirnas import anchors

MIRNAS = anchors()
ADAPTERS = sorted({kit.adapter for kit in kits().values() if len(kit.adapter) > 8})
LAYOUTS, READS = 100, 1500


def bases(rng, size):
    return "".join(rng.choices("ACGT", k=size))


def added_bases(rng):
    """UMIs as Ns, barcodes and fixed bases, in any order."""
    parts = ["N" * rng.randint(1, 12), bases(rng, rng.randint(4, 8)), bases(rng, rng.choice([1, 2, 3, 12]))]
    return "".join(rng.sample(parts, rng.choice([0, 0, 1, 1, 2, 3])))


def isomir(rng, rna):
    """In the shares of real serum and plasma."""
    start = rng.choices([0, 1], [96, 4])[0]
    lost, tail = rng.choices(
        [(0, ""), (1, ""), (2, ""), (0, "A"), (0, "T"), (0, "TT")], [46, 22, 8, 11, 9, 4]
    )[0]
    return rna[start : len(rna) - lost] + tail


def compose(seed, known):
    """The reads, their inserts and a sketch of the layout."""
    rng = random.Random(seed)
    before, after = added_bases(rng), added_bases(rng)
    adapter = rng.choice([*ADAPTERS, bases(rng, 21), bases(rng, 25), ""])
    onward = bases(rng, 80) if adapter else ""
    length = len(before + after) + rng.choice([40, 50, 75])
    rnas = rng.sample(MIRNAS if known else CATALOGUE.sequences, rng.choice([40, 120, 300]))
    slope = rng.uniform(0.8, 1.5)
    true = [
        isomir(rng, rna) for rna in rng.choices(rnas, [(i + 2) ** -slope for i in range(len(rnas))], k=READS)
    ]

    def filled(template):
        return "".join(rng.choice("ACGT") if letter == "N" else letter for letter in template)

    reads = [(filled(before) + insert + filled(after) + adapter + onward)[:length] for insert in true]
    if set(adapter) == {"A"} and not after:  # the tail takes an insert's own last As
        true = [insert.rstrip("A") for insert in true]
    return reads, Counter(true), f"{before}-insert-{after}-{adapter} at {length} nt"


@pytest.mark.parametrize("known", [True, False])
def test_inserts_are_right_or_doubted(tmp_path, known):
    right, false_alarms = 0, 0
    for seed in range(LAYOUTS):
        reads, true, sketch = compose(seed, known)
        found, qc = inserts(saved(tmp_path / "a.fq", fastq(reads)))
        is_right = (found & true).total() >= 0.99 * READS
        assert is_right or qc["doubts"], (seed, sketch, qc["layout"])
        right += is_right
        false_alarms += is_right and bool(qc["doubts"]) and "poly(A)" not in qc["doubts"]
    assert right >= 0.93 * LAYOUTS
    assert false_alarms == 0
