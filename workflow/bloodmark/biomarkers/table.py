"""An analysis's biomarkers, for any kind of data."""

from dataclasses import dataclass, replace

import pandas as pd

from bloodmark.biomarkers import molecules, ranking
from bloodmark.biomarkers.catalogue import catalogue, count_sequences
from bloodmark.biomarkers.effects import effect_sizes
from bloodmark.biomarkers.levels import Levels, feature_levels
from bloodmark.biomarkers.naming import name_sequences
from bloodmark.biomarkers.reference import Reference
from bloodmark.kinds import kind_named
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort

# Those of biomarkers.tsv after `analysis`.
COLUMNS = [
    *("model", "feature", "name", "importance", "stability", "direction", "class", "effect_size", "auroc"),
    *("log2_fold_change", "type", "variant", "also_matches", "adapter", "mean_cpm"),
]
TEXT = ("name", "direction", "class", "type", "variant", "also_matches", "adapter")
MOLECULES_DETAILED = 50


@dataclass(frozen=True)
class BiomarkerTable:
    table: pd.DataFrame  # COLUMNS
    levels: Levels
    cohort: Cohort  # with what a panel would measure: for reads, molecules
    sequences: pd.DataFrame | None = None  # the forms of the first model's leading molecules


def with_effects(
    ranked: dict[str, pd.DataFrame], cohort: Cohort, spec: ModelSpec
) -> tuple[pd.DataFrame, Levels]:
    table = pd.concat(rows.assign(model=model) for model, rows in ranked.items())
    levels = feature_levels(cohort.data, spec.preprocess, table["feature"].unique().tolist())
    table = table.join(effect_sizes(levels, cohort), on="feature").reindex(columns=COLUMNS)
    return table.astype(dict.fromkeys(TEXT, object)).fillna(dict.fromkeys(TEXT, "")).reset_index(
        drop=True
    ), levels


def name_features(
    features: pd.Index, genes: dict[str, str], reference: Reference, species: str
) -> pd.DataFrame:
    """Probes get their genes. A table's features that are sequences are named as reads would be."""
    bases = features.str.upper().str.replace("U", "T")
    is_sequence = bases.str.fullmatch(ranking.SEQUENCE.pattern)
    if not (reference and is_sequence.any()):
        return pd.DataFrame({"name": pd.Series(genes, pd.Index(genes, dtype=str), dtype=str)})
    named = name_sequences(bases[is_sequence].tolist(), reference, species)
    return named.set_axis(features[is_sequence][named.index])


def feature_biomarkers(
    cohort: Cohort,
    importances: dict[str, ranking.Importances],
    spec: ModelSpec,
    genes: dict[str, str],
    reference: Reference,
    species: str,
) -> BiomarkerTable:
    numeric = kind_named(cohort.data.kind).numeric  # otherwise a column, such as a locus, makes many features
    ranked = {
        model: ranking.rank_features(
            own,
            len(cohort.data.features if numeric else own.features),
            name_features(own.features, genes, reference, species),
        )
        for model, own in importances.items()
    }
    return BiomarkerTable(*with_effects(ranked, cohort, spec), cohort)


def molecule_biomarkers(
    cohort: Cohort,
    importances: dict[str, ranking.Importances],
    k_of: dict[str, int | None],
    spec: ModelSpec,
    reference: Reference,
    species: str,
) -> BiomarkerTable:
    """`k_of` gives each model's k, or None where its features are whole sequences."""
    whole = [feature for model, own in importances.items() if k_of[model] is None for feature in own.features]
    common = catalogue(cohort.data)
    rare = sorted(set(filter(ranking.SEQUENCE.fullmatch, whole)).difference(common))
    counts = count_sequences(cohort.data, common + rare)
    sequences = molecules.describe_sequences(counts, reference, species)
    ranked, of_sequences = {}, {}
    for model, own in importances.items():
        ranked[model], of_sequences[model] = ranking.rank_molecules(own, sequences, k_of[model])
    table, levels = with_effects(ranked, replace(cohort, data=counts), spec)

    first = next(iter(ranked))
    forms = sequences.assign(importance=of_sequences[first]).sort_values(
        "mean_cpm", ascending=False, kind="stable"
    )
    forms = (
        ranked[first][["molecule"]]
        .head(MOLECULES_DETAILED)
        .merge(forms)
        .drop(columns=["name", "also_matches"])
    )
    # The rare ones are here because some fold's labels favoured them, so no panel may draw on them.
    molecule_of = sequences["molecule"][: len(common)]
    trained = molecules.molecule_counts(counts, molecule_of)
    tested = cohort.held_out and molecules.molecule_counts(
        count_sequences(cohort.held_out, common), molecule_of
    )
    return BiomarkerTable(table, levels, replace(cohort, data=trained, held_out=tested), forms)
