"""The jobs that find an analysis's biomarkers, and match a table's features to genes."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bloodmark.biomarkers.enrichment import background
from bloodmark.biomarkers.genes import read_gene_sets, read_probe_map
from bloodmark.biomarkers.of_reads import molecule_biomarkers
from bloodmark.biomarkers.ranking import fold_importances
from bloodmark.biomarkers.section import show_biomarkers
from bloodmark.biomarkers.table import BiomarkerTable, feature_biomarkers
from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.errors import InputError, listed
from bloodmark.reads.options import Counting
from bloodmark.results import AnalysisResults


def find_biomarkers(results: AnalysisResults, probe_map: Path | None = None) -> BiomarkerTable:
    cohort, spec = results.cohort, results.plain_spec
    importances = {
        name: fold_importances(results.folds_of(name).features, len(cohort.folds)) for name in results.names
    }
    if results.small_rnas is None:
        genes = read_probe_map(probe_map, cohort.data.features.tolist()) if probe_map else {}
        return feature_biomarkers(cohort, importances, spec, genes, lambda: results.matcher)
    of_the_matrix = Counting(**cohort.data.notes["counting"])
    of_their_own = {"reads": Counting("sequences"), "quantities": Counting("molecules")}
    counting_of = {
        each.model.name: of_their_own.get(each.input_type, of_the_matrix) for each in results.specs
    }
    return molecule_biomarkers(cohort, importances, counting_of, spec, results.small_rnas)


def name_biomarkers(folder: Path, probe_map: Path | None = None, **given: Any) -> None:
    results = AnalysisResults(**given)
    with Section(folder / "biomarkers", "biomarkers", results.analysis.name, results.simulated) as part:
        if not results.cohort.folds:
            return
        found, first = find_biomarkers(results, probe_map), results.names[0]
        part.keep("biomarkers", found.table.drop(columns="measured"))
        show_biomarkers(part, first, found, results.cohort.data)
        if found.sequences is not None:
            caption = "The isomiRs and other forms of the leading molecules, commonest first."
            part.table("biomarker_sequences", found.sequences, caption, 8)
        if not any(spec.model.traits.locked for spec in results.specs):
            part.text(
                "For a small assay with a formula and its own cross-validated score, add `panel` to the models."
            )


def match_genes(
    matrix: Path, genes: Path, probe_map: Path | None = None, gene_sets: Path | None = None
) -> None:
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
