"""Where mature miRNAs lie in their hairpins, whose flanks show which added bases are templated."""

import re
from collections import defaultdict
from typing import NamedTuple

from bloodmark.reads.kernels.codes import MIN_MATCHED
from bloodmark.small_rnas.reference import HAIRPIN, Reference, Rna

ARM = re.compile(r"([-_][35]p)?\*?$")


class Site(NamedTuple):
    rna: Rna
    hairpin: Rna  # the RNA itself, where none holds it
    start: int = 0


def mature_sites(reference: Reference) -> list[Site]:
    """Each mature RNA in every hairpin of its own name, or failing those in every one that holds it."""
    matures = [rna for rna in reference if rna.is_mature]
    wanted = {rna.sequence[:MIN_MATCHED] for rna in matures}
    places = defaultdict(list)
    for hairpin in (rna for rna in reference if rna.biotype == HAIRPIN):
        sequence = hairpin.sequence
        for start in range(len(sequence) - MIN_MATCHED + 1):
            if (word := sequence[start : start + MIN_MATCHED]) in wanted:
                places[word].append((hairpin, start))
    sites = []
    for rna in matures:
        holding = [
            Site(rna, hairpin, start)
            for hairpin, start in places.get(rna.sequence[:MIN_MATCHED], ())
            if hairpin.sequence.startswith(rna.sequence, start)
        ]
        stem = f"{ARM.sub('', rna.name)}-".lower()
        own = [
            site for site in holding if f"{site.hairpin.name}-".lower().replace("_pr", "-").startswith(stem)
        ]
        sites += own or holding or [Site(rna, rna)]
    return sites
