"""A study's reads as counts of named molecules."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.matrices import locate
from bloodmark.reads.table import read_table
from bloodmark.small_rnas.composition import biotypes_of, matched_share, require_match
from bloodmark.small_rnas.matching import PARTS, Matcher, of_the_sample
from bloodmark.small_rnas.reference import SPIKE_IN, load_reference


def molecule_counts(reads: Dataset, counted: Path, spike_ins: bool = False) -> Dataset:
    """The same rows, with their design, as a dataset of kind "counts". `counted` is `Results.small_rnas`.

    The features are the rows of counts/mirna.tsv and counts/other.tsv, so they are the same for any rows of a
    study, and no label has a say in them. `notes["biotypes"]` gives each one's biotype. `totals` are all of a
    row's reads or UMIs, named or not.
    """
    assert reads.sequences is not None
    saved = Dataset.load(counted)
    assert saved.sequences is not None
    row_of = {path: row for row, path in enumerate(saved.sequences.tolist())}
    paths = reads.sequences.tolist()
    if row_of.keys() >= set(paths):
        values = saved.values[[row_of[path] for path in paths]]
    else:  # the rows are fragments of the libraries
        matcher = Matcher(load_reference(counted))
        columns = locate(saved.features, matcher.names)
        tables = (read_table(Path(path)) for path in paths)
        values = np.array([matcher.count(t, t.abundance(saved.notes["by_umi"]))[columns] for t in tables])
    biotypes = biotypes_of(saved)
    wanted = of_the_sample(biotypes) | (spike_ins & (biotypes == SPIKE_IN))
    return replace(
        reads,
        kind="counts",
        values=np.ascontiguousarray(values[:, wanted], np.float32),
        features=saved.features[wanted],
        totals=values.sum(axis=1),
        sequences=None,
        notes={"biotypes": biotypes[wanted].tolist()},
    )


def assayable_counts(reads: Dataset, counted: Path) -> Dataset:
    """What a panel may choose from. An RNA's internal fragments are many molecules, which no one assay measures."""
    require_match(
        matched_share(Dataset.load(counted)),
        "A panel is made of named small RNAs",
        "take `panel` out of the models, or give it a table of counts with --table and --kind counts",
    )
    named = molecule_counts(reads, counted)
    wanted = ~np.char.endswith(named.features, f":{PARTS[0]}")
    values = np.ascontiguousarray(named.values[:, wanted])
    return replace(named, values=values, features=named.features[wanted], notes={})
