"""An analysis's biomarkers, for any kind of data."""

from dataclasses import dataclass, replace

import pandas as pd

from bloodmark.evaluation.biomarkers import molecules, ranking
from bloodmark.evaluation.biomarkers.catalogue import catalogue, count_sequences
from bloodmark.evaluation.biomarkers.columns import COLUMNS
from bloodmark.evaluation.biomarkers.effects import effect_sizes
from bloodmark.evaluation.biomarkers.naming import name_sequences
from bloodmark.evaluation.biomarkers.reference import Reference
from bloodmark.evaluation.levels import Levels, feature_levels
from bloodmark.evaluation.question import Question
from bloodmark.models.recipe import Recipe

TEXT = ("name", "direction", "class", "type", "variant", "also_matches", "adapter")
MOLECULES_DETAILED = 50


@dataclass(frozen=True)
class Findings:
    table: pd.DataFrame  # COLUMNS
    levels: Levels
    question: Question  # posed on what a panel would measure: for reads, molecules
    sequences: pd.DataFrame | None = None  # the forms of the first model's leading molecules


def with_effects(
    ranked: dict[str, pd.DataFrame], question: Question, recipe: Recipe
) -> tuple[pd.DataFrame, Levels]:
    table = pd.concat(rows.assign(model=model) for model, rows in ranked.items())
    levels = feature_levels(question.data, recipe, table["feature"].unique().tolist())
    table = table.join(effect_sizes(levels, question), on="feature").reindex(columns=COLUMNS)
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


def feature_findings(
    question: Question,
    importances: dict[str, ranking.Importances],
    recipe: Recipe,
    genes: dict[str, str],
    reference: Reference,
    species: str,
) -> Findings:
    genotypes = question.data.kind == "genotypes"  # whose columns are loci, each of many features
    ranked = {
        model: ranking.rank_features(
            own,
            len(own.features if genotypes else question.data.features),
            name_features(own.features, genes, reference, species),
        )
        for model, own in importances.items()
    }
    return Findings(*with_effects(ranked, question, recipe), question)


def molecule_findings(
    question: Question,
    importances: dict[str, ranking.Importances],
    k_of: dict[str, int | None],
    recipe: Recipe,
    reference: Reference,
    species: str,
) -> Findings:
    """`k_of` gives each model's k, or None where its features are whole sequences."""
    whole = [feature for model, own in importances.items() if k_of[model] is None for feature in own.features]
    common = catalogue(question.data)
    rare = sorted(set(filter(ranking.SEQUENCE.fullmatch, whole)).difference(common))
    counts = count_sequences(question.data, common + rare)
    sequences = molecules.describe_sequences(counts, reference, species)
    ranked, of_sequences = {}, {}
    for model, own in importances.items():
        ranked[model], of_sequences[model] = ranking.rank_molecules(own, sequences, k_of[model])
    table, levels = with_effects(ranked, replace(question, data=counts), recipe)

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
    tested = question.held_out and molecules.molecule_counts(
        count_sequences(question.held_out, common), molecule_of
    )
    return Findings(table, levels, replace(question, data=trained, held_out=tested), forms)
