"""The carriers of a set of alleles that the config names."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, suggest
from bloodmark.io.alleles import columns_by_locus, covers, depth, locus_of, parse_allele, parse_code
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.tables.genotypes.columns import gene_name


def carries(data: Dataset, alleles: list[str], settings: GenotypeSettings) -> tuple[np.ndarray, np.ndarray]:
    """Who has all these alleles and KIR genes, on either chromosome, and who is typed at all their loci."""
    loci, place = columns_by_locus(data.features), "Config key genotypes.haplotypes"
    carrier, typed = np.ones(len(data), dtype=bool), np.ones(len(data), dtype=bool)
    for text in alleles:
        locus = gene_name(locus_of(text))
        if locus not in loci:
            raise InputError(f"{place}: {text!r} is of no locus in the table. {suggest(locus, loci)}")
        values = data.values[:, loci[locus]]
        try:
            if locus in map(gene_name, settings.codes):
                wanted = parse_code(text.partition("*")[2], locus)
            else:
                wanted = parse_allele(text, locus) if values.shape[1] == 2 else "1"
        except ValueError as error:
            raise InputError(f"{place}: {text!r} {error}. Write it like {locus}*02.") from None
        if depth(wanted) > settings.resolution:
            raise InputError(f"{place}: {text!r} is finer than `genotypes.resolution`. Shorten it.")
        matching = [value for value in np.unique(values).tolist() if value and covers(wanted, value)]
        carrier &= np.isin(values, matching).any(axis=1)
        typed &= (values != "").any(axis=1)
    return carrier, typed
