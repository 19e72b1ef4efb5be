"""The biomarkers of reads: whole molecules, or the one variant of a molecule that differs where the whole does not."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bloodmark.biomarkers import molecules, ranking
from bloodmark.biomarkers.catalogue import catalogue, count_sequences
from bloodmark.biomarkers.effects import effect_sizes
from bloodmark.biomarkers.levels import feature_levels
from bloodmark.biomarkers.naming import variant_name
from bloodmark.biomarkers.table import BiomarkerTable, with_effects
from bloodmark.dataset import Dataset
from bloodmark.matrices import per_million
from bloodmark.reads.options import Counting
from bloodmark.small_rnas.matching import Matcher
from bloodmark.small_rnas.molecules import molecule_counts
from bloodmark.small_rnas.reference import load_reference
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort

MOLECULES_DETAILED = 50
FORM_COLUMNS = ["molecule", "feature", "mean_cpm", "type", "variant", "importance"]
# A variant stands alone if its parent has less than half its effect size, and is this far short of it.
MIN_GAP = 0.5
OF_PARENT = ["mean_cpm", "effect_size", "log2_fold_change"]


def molecule_biomarkers(
    cohort: Cohort,
    importances: dict[str, ranking.Importances],
    counting_of: dict[str, Counting],
    spec: ModelSpec,
    counted: Path,
) -> BiomarkerTable:
    """`counting_of` says what each model's features are."""
    of_sequences = [own for model, own in importances.items() if counting_of[model].features == "sequences"]
    used = {feature for own in of_sequences for feature in own.features}
    common = catalogue(cohort.data)
    rare = sorted(set(filter(ranking.SEQUENCE.fullmatch, used)).difference(common))
    counts = count_sequences(cohort.data, common + rare)
    sequences = molecules.describe_sequences(counts, Matcher(load_reference(counted)))
    named = molecule_counts(cohort.data, counted, spike_ins=True)
    whole = molecules.with_candidates(named, counts, sequences)

    ranked, importance = {}, {}
    for model, own in importances.items():
        counting = counting_of[model]
        if counting.features == "molecules":
            known = pd.DataFrame(
                {"molecule": named.features, "biotype": named.notes["biotypes"]}, named.features
            )
            ranked[model] = ranking.rank_features(own, len(named.features), known.assign(name=known.index))
        else:
            k = counting.k if counting.features == "kmers" else None
            ranked[model], importance[model] = ranking.rank_molecules(own, sequences, k)
    rows = pd.concat((rows.assign(model=model) for model, rows in ranked.items()), ignore_index=True)
    measured = with_forms(whole, counts, rows)
    described = replace(cohort, data=measured)
    table, levels = with_effects(molecules_or_variants(rows, sequences, described, spec), described, spec)

    first = next(iter(ranked))
    forms = sequences.assign(importance=importance.get(first, np.nan))
    forms = forms.sort_values("mean_cpm", ascending=False, kind="stable")
    forms = ranked[first][["molecule"]].dropna().head(MOLECULES_DETAILED).merge(forms)[FORM_COLUMNS]
    return BiomarkerTable(table, levels, forms)


def form_keys(rows: pd.DataFrame) -> pd.Series:
    """A column's name for the one sequence of each row, apart from the molecule that it may lead."""
    return rows["molecule"] + ":" + rows["feature"]


def with_forms(whole: Dataset, counts: Dataset, rows: pd.DataFrame) -> Dataset:
    """The molecules, then the sequences by which they were ranked."""
    forms = rows.dropna(subset="molecule").drop_duplicates("feature")
    columns = pd.Index(counts.features).get_indexer(forms["feature"])
    values = np.hstack([whole.values, counts.values[:, columns[columns >= 0]]])
    return replace(
        whole, values=values, features=np.array([*whole.features, *form_keys(forms[columns >= 0])], str)
    )


def molecules_or_variants(
    rows: pd.DataFrame, sequences: pd.DataFrame, cohort: Cohort, spec: ModelSpec
) -> pd.DataFrame:
    """Turns rows that were ranked by one sequence into rows of its molecule, unless that would hide the change."""
    data = cohort.data
    rows = rows.reindex(columns=rows.columns.union(["type", "variant", "also_matches", "canonical"]))
    wanted = pd.concat([rows["molecule"], form_keys(rows)]).dropna().unique().tolist()
    known = pd.DataFrame({"mean_cpm": per_million(data) @ data.values / len(data)}, data.features)
    if wanted:
        known = known.join(effect_sizes(feature_levels(data, spec.preprocess, wanted), cohort))
    known = known.reindex(columns=OF_PARENT)
    parent, form = (known.reindex(keys).set_axis(rows.index) for keys in (rows["molecule"], form_keys(rows)))
    size = form["effect_size"].abs()
    shared = parent["effect_size"].fillna(0) * np.sign(form["effect_size"])
    alone = (shared < size / 2) & (size - shared >= MIN_GAP)

    variants = rows[alone].join(parent[alone].add_prefix("parent_"))
    variants = variants.assign(
        name=[row.name and variant_name(row.name, row.variant) for row in variants.itertuples()],
        parent=variants["molecule"],
        measured=form_keys(variants),
    )
    wholes = rows[rows["molecule"].notna() & ~alone]
    commonest = sequences.sort_values("mean_cpm", ascending=False, kind="stable").drop_duplicates("molecule")
    usual = commonest.set_index("molecule").reindex(wholes["molecule"]).set_axis(wholes.index)
    sequence = usual["canonical"].where(usual["canonical"] != "", usual["feature"])
    wholes = wholes.assign(
        feature=wholes["feature"].where(wholes["feature"] == wholes["name"], sequence),
        type=np.where(wholes["name"] == "", "candidate", "molecule"),
        variant="",
        also_matches=usual["also_matches"],
        mean_cpm=parent["mean_cpm"],
        measured=wholes["molecule"],
    )
    others = rows[rows["molecule"].isna()].fillna({"type": "covariate"})
    return pd.concat([variants, wholes, others]).sort_index()
