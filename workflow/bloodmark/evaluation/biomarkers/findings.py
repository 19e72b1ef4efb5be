"""An analysis's biomarkers, for any kind of data."""

from dataclasses import dataclass, replace

import pandas as pd

from bloodmark.evaluation.biomarkers import molecules, ranking
from bloodmark.evaluation.biomarkers.catalogue import catalogue, count_sequences
from bloodmark.evaluation.biomarkers.columns import COLUMNS
from bloodmark.evaluation.biomarkers.effects import effect_sizes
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


def feature_findings(
    question: Question, importances: dict[str, ranking.Importances], recipe: Recipe, names: dict[str, str]
) -> Findings:
    genotypes = question.data.kind == "genotypes"  # whose columns are loci, each of many features
    ranked = {
        model: ranking.rank_features(own, len(own.features if genotypes else question.data.features), names)
        for model, own in importances.items()
    }
    return Findings(*with_effects(ranked, question, recipe), question)


def molecule_findings(
    question: Question,
    importances: dict[str, ranking.Importances],
    k_of: dict[str, int | None],
    recipe: Recipe,
    reference: list[tuple[str, str]],
    species: str,
) -> Findings:
    """`k_of` gives each model's k, or None where its features are whole sequences."""
    whole = [feature for model, own in importances.items() if k_of[model] is None for feature in own.features]
    counts = catalogue(question.data, set(filter(ranking.SEQUENCE.fullmatch, whole)))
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
    tested = question.held_out and count_sequences(question.held_out, counts.features.tolist())
    summed = [data and molecules.molecule_counts(data, sequences["molecule"]) for data in (counts, tested)]
    return Findings(table, levels, replace(question, data=summed[0], held_out=summed[1]), forms)
