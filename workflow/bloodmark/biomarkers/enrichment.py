"""Over-representation of gene sets in a signature, against all the genes that were measured."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

from bloodmark.biomarkers.genes import JOINER

SMALLEST_SET = 2
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Background:
    """A gene counts once, however many probes it has. So does the group of genes that one probe cannot tell apart."""

    gene_of: dict[str, str]  # by feature
    sets: dict[str, list[str]]  # the measured genes of each set that has enough


def background(gene_of: dict[str, str], gene_sets: dict[str, set[str]]) -> Background:
    carriers: dict[str, list[str]] = {}
    for gene in set(gene_of.values()):
        for symbol in gene.casefold().split(JOINER):
            carriers.setdefault(symbol, []).append(gene)
    measured = {
        name: {gene for symbol in symbols for gene in carriers.get(symbol.casefold(), ())}
        for name, symbols in gene_sets.items()
    }
    return Background(
        gene_of, {name: sorted(genes) for name, genes in measured.items() if len(genes) >= SMALLEST_SET}
    )


def enrichment(signature: Iterable[str], measured: Background) -> pd.DataFrame:
    """One-sided hypergeometric tests, best first. Benjamini-Hochberg counts the sets without a hit too."""
    chosen = {measured.gene_of[feature] for feature in signature if feature in measured.gene_of}
    population = len(set(measured.gene_of.values()))
    hits = [[gene for gene in genes if gene in chosen] for genes in measured.sets.values()]
    found, sizes = (
        np.array([len(genes) for genes in hits]),
        np.array([len(g) for g in measured.sets.values()]),
    )
    p = hypergeom.sf(found - 1, population, sizes, len(chosen)).clip(0, 1)
    table = pd.DataFrame(
        {
            "gene_set": list(measured.sets),
            "in_signature": found,
            "set_size": sizes,
            "fold_enrichment": found * population / (sizes * max(len(chosen), 1)),
            "p": p,
            "adjusted_p": false_discovery_control(p),
            "genes": [", ".join(genes) for genes in hits],
        }
    )
    return table[found > 0].sort_values(["p", "gene_set"], ignore_index=True)
