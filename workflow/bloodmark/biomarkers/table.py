"""An analysis's biomarkers, for any kind of data."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from bloodmark.biomarkers import ranking
from bloodmark.biomarkers.effects import effect_sizes
from bloodmark.biomarkers.levels import Levels, feature_levels
from bloodmark.biomarkers.naming import name_sequences, variant_name
from bloodmark.kinds import kind_named
from bloodmark.reads.kernels.codes import MIN_MATCHED
from bloodmark.small_rnas.matching import Matcher
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort

# Those of biomarkers.tsv after `analysis`.
COLUMNS = [
    *("model", "feature", "name", "importance", "stability", "direction", "class", "effect_size", "auroc"),
    *("log2_fold_change", "type", "variant", "also_matches", "adapter", "mean_cpm", "biotype"),
    *("parent", "parent_mean_cpm", "parent_effect_size", "parent_log2_fold_change"),
]
TEXT = ("name", "direction", "class", "type", "variant", "also_matches", "adapter", "biotype", "parent")


@dataclass(frozen=True)
class BiomarkerTable:
    table: pd.DataFrame  # COLUMNS, and `measured`: the column of `levels` that a row describes
    levels: Levels
    sequences: pd.DataFrame | None = None  # the forms of the first model's leading molecules


def with_effects(table: pd.DataFrame, cohort: Cohort, spec: ModelSpec) -> tuple[pd.DataFrame, Levels]:
    table = table.assign(measured=table["measured"].fillna(table["feature"]))
    levels = feature_levels(cohort.data, spec.preprocess, table["measured"].unique().tolist())
    table = table.join(effect_sizes(levels, cohort), on="measured").reindex(columns=[*COLUMNS, "measured"])
    table = table.astype(dict.fromkeys(TEXT, object)).fillna(dict.fromkeys(TEXT, ""))
    return table.reset_index(drop=True), levels


def name_features(features: pd.Index, genes: dict[str, str], matcher: Callable[[], Matcher]) -> pd.DataFrame:
    """Probes get their genes. A table's features that are sequences are named as reads would be."""
    bases = features.str.upper().str.replace("U", "T")
    is_sequence = bases.str.fullmatch(ranking.SEQUENCE.pattern) & (bases.str.len() >= MIN_MATCHED)
    if not is_sequence.any():
        return pd.DataFrame({"name": pd.Series(genes, pd.Index(genes, dtype=str), dtype=str)})
    named = name_sequences(bases[is_sequence].tolist(), matcher())
    named = named.assign(parent=named["name"], name=list(map(variant_name, named["name"], named["variant"])))
    return named.set_axis(features[is_sequence][named.index])


def feature_biomarkers(
    cohort: Cohort,
    importances: dict[str, ranking.Importances],
    spec: ModelSpec,
    genes: dict[str, str],
    matcher: Callable[[], Matcher],
) -> BiomarkerTable:
    numeric = kind_named(cohort.data.kind).numeric  # otherwise a column, such as a locus, makes many features
    ranked = {
        model: ranking.rank_features(
            own,
            len(cohort.data.features if numeric else own.features),
            name_features(own.features, genes, matcher),
        )
        for model, own in importances.items()
    }
    table = pd.concat(rows.assign(model=model, measured=rows["feature"]) for model, rows in ranked.items())
    return BiomarkerTable(*with_effects(table, cohort, spec))
