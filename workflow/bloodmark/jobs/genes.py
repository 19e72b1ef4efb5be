"""The job that matches a table's features to genes and gene sets."""

import json
from dataclasses import asdict
from pathlib import Path

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.evaluation.enrichment import background
from bloodmark.tables.genes import read_gene_sets, read_probe_map


def match_genes(matrix: Path, probe_map: Path | None, gene_sets: Path | None, genes: Path) -> None:
    """Without a probe map, the features are taken to be genes."""
    features = Dataset.load(matrix).features.tolist()
    gene_of = read_probe_map(probe_map, features) if probe_map else dict(zip(features, features, strict=True))
    sets = read_gene_sets(gene_sets) if gene_sets else {}
    measured = background(gene_of, sets)
    if sets and not measured.sets:
        raise InputError(
            f"No set in {gene_sets} holds two of the measured genes. It has names like "
            f"{listed(sorted(next(iter(sets.values())))[:3])}, and the study {listed(list(gene_of.values())[:3])}. "
            + ("Give both files the same kind of id." if probe_map else "Set annotation.probe_map.")
        )
    genes.write_text(json.dumps(asdict(measured)))
