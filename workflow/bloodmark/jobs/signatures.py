"""The jobs that list each final model's features, test them against gene sets, and compare the lists."""

import json
from pathlib import Path

import pandas as pd

from bloodmark.evaluation.enrichment import Background
from bloodmark.evaluation.fold_files import read_fold_features
from bloodmark.evaluation.question import load_question
from bloodmark.evaluation.signatures import signature
from bloodmark.models.storage import load_model
from bloodmark.report.section import Section
from bloodmark.report.signatures import show_components, show_enrichment, show_overlap, show_signature


def describe(
    matrix: Path,
    design: Path,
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
    measured = Background(**json.loads(genes.read_text())) if genes else Background({}, {})
    found = []
    with Section(section, "Signatures", analysis, simulated) as part:
        for (name, size), by_fold, saved in zip(sizes.items(), folds, models, strict=True):
            model = load_model(saved)
            importances = model.importances()
            rows = signature(importances, read_fold_features(by_fold), size, measured.gene_of)
            found.append(rows.assign(analysis=analysis, model=name))
            show_signature(part, name, rows, whole=len(rows) == len(importances))
            if saved == models[0]:
                show_components(part, model, rows["feature"].tolist(), load_question(matrix, design))
            if measured.sets:
                show_enrichment(part, name, rows["feature"].tolist(), measured)
    pd.concat(found).to_parquet(table)


def compare(tables: list[Path], section: Path, simulated: bool) -> None:
    with Section(section, "Overlap between signatures", simulated=simulated) as part:
        show_overlap(part, pd.concat(map(pd.read_parquet, tables), ignore_index=True))
