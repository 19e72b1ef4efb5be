"""The jobs that list each final model's features, test them against gene sets, and compare the lists."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.evaluation.enrichment import Background, background
from bloodmark.evaluation.fold_files import read_fold_features
from bloodmark.evaluation.signatures import signature
from bloodmark.report.section import Section
from bloodmark.report.signatures import show_enrichment, show_overlap, show_signature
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


def describe(
    folds: list[Path],
    models: list[Path],
    genes: Path | None,
    table: Path,
    section: Path,
    analysis: str,
    sizes: dict[str, int | None],
    simulated: bool,
) -> None:
    """`sizes` has each model's name, with the size of its signature or None for all that it uses."""
    from bloodmark.models.storage import load_model

    measured = Background(**json.loads(genes.read_text())) if genes else Background({}, {})
    found = []
    with Section(section, "Signatures", analysis, simulated) as part:
        for (name, size), by_fold, saved in zip(sizes.items(), folds, models, strict=True):
            importances = load_model(saved).importances()
            rows = signature(importances, read_fold_features(by_fold), size, measured.gene_of)
            found.append(rows.assign(analysis=analysis, model=name))
            show_signature(part, name, rows, whole=len(rows) == len(importances))
            if measured.sets:
                show_enrichment(part, name, rows["feature"].tolist(), measured)
    pd.concat(found).to_parquet(table)


def compare(tables: list[Path], section: Path, simulated: bool) -> None:
    with Section(section, "Overlap between signatures", simulated=simulated) as part:
        show_overlap(part, pd.concat(map(pd.read_parquet, tables), ignore_index=True))
