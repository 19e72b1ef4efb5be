"""Signatures in the report: their features, their gene sets and their overlap."""

import numpy as np
import pandas as pd

from bloodmark.evaluation.enrichment import SIGNIFICANT, Background, enrichment
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.signatures import membership, pairwise_overlap, regions
from bloodmark.models.recipe import FittedModel
from bloodmark.report.pca import project, show_pca
from bloodmark.report.section import Section, shortened
from bloodmark.report.structure import joined_sheet

SETS_SHOWN = 10


def show_signature(part: Section, model: str, table: pd.DataFrame, whole: bool) -> None:
    which = (
        f"all {len(table)} features that it uses" if whole else f"its {len(table)} most important features"
    )
    part.table(
        f"signature_{model}",
        table if table["gene"].any() else table.drop(columns="gene"),
        f"The signature of the final {model} model: {which}. Stability is the share of folds that chose one too.",
        shown=10,
    )


def show_components(part: Section, model: FittedModel, features: list[str], question: Question) -> None:
    """Whether the signature follows the class, or age, sex or batch."""
    if model.recipe.takes != "numeric" or len(features) < 2:
        return
    name, sheet = model.recipe.model.name, joined_sheet(question.data, question.held_out)
    columns = np.isin(model.preparation.get_feature_names_out(), features)
    cohorts = [data for data in (question.data, question.held_out) if data is not None]
    matrix = np.vstack([model.preparation.transform(data)[:, columns] for data in cohorts])
    projection = project("signature", matrix, np.arange(len(sheet)) < len(question.data))
    caption = (
        f"Principal components of the signature of {name}. It was chosen to part the classes of the training "
        "samples, so their separation is no evidence that it works."
    )
    show_pca(part, f"signature_pca_{name}", [projection], sheet, caption)


def show_enrichment(part: Section, model: str, features: list[str], measured: Background) -> None:
    table = enrichment(features, measured)
    if table.empty:
        part.text(f"No feature in the signature of {model} belongs to a gene set.")
        return
    significant = (table["adjusted_p"] <= SIGNIFICANT).sum()
    part.table(
        f"enrichment_{model}",
        table,
        f"Gene sets in the signature of {model}, against the {len(set(measured.gene_of.values()))} genes measured. "
        f"{significant} of {len(measured.sets)} sets have a Benjamini-Hochberg adjusted p of {SIGNIFICANT} or less.",
        shown=5,
    )
    top = table.head(SETS_SHOWN)
    caption = (
        f"The gene sets most enriched in the signature of {model}, with the genes found and the set's size. "
        "Grey sets are not significant after adjustment."
    )
    with part.figure(f"enriched_sets_{model}", top, caption, (7.5, 1 + 0.27 * len(top))) as figure:
        axes = figure.subplots()
        colours = np.where(top["adjusted_p"] <= SIGNIFICANT, "C0", "0.7")
        bars = axes.barh(range(len(top)), -np.log10(top["p"].clip(lower=1e-300)), color=colours)
        axes.bar_label(bars, [f"{row.in_signature} of {row.set_size}" for row in top.itertuples()], padding=3)
        axes.set_yticks(range(len(top)), [shortened(name, 60) for name in top["gene_set"]])
        axes.set(xlabel="-log10 p", title=model)
        axes.margins(x=0.15)
        axes.invert_yaxis()


def show_overlap(part: Section, signatures: pd.DataFrame) -> None:
    """From rows of `analysis`, `model`, `feature` and `gene`."""
    signatures = signatures.assign(signature=signatures["analysis"] + ": " + signatures["model"])
    if signatures["signature"].nunique() < 2:
        part.text("Fewer than two signatures hold any feature.")
        return
    held = membership(signatures.sort_values("model", kind="stable"))
    shared = pairwise_overlap(held)
    pairs = shared.rename_axis(index="first", columns="second").stack().reset_index(name="shared")
    caption = (
        "Features shared by each pair of signatures, shaded by their share of the smaller one. "
        "The diagonal gives each signature's size."
    )
    side = 2.8 + 0.33 * len(shared)
    with part.figure("signature_overlap", pairs, caption, (side, side)) as figure:
        axes = figure.subplots()
        counts = shared.to_numpy()
        shade = counts / np.minimum.outer(counts.diagonal(), counts.diagonal())
        axes.imshow(shade, cmap="Blues", vmin=0, vmax=1)
        for (y, x), count in np.ndenumerate(counts):
            axes.text(x, y, count, ha="center", va="center", size=8, color="w" if shade[y, x] > 0.55 else "k")
        axes.set_xticks(range(len(shared)), shared.columns, rotation=45, ha="right")
        axes.set_yticks(range(len(shared)), shared.index)
    by_model = [
        regions(membership(rows.assign(signature=rows["analysis"]))).assign(model=model)
        for model, rows in signatures.groupby("model", sort=False)
        if rows["analysis"].nunique() > 1
    ]
    if by_model:
        table = pd.concat(by_model)[["model", "signatures", "count"]]
        caption = "The regions of each model's Venn diagram: features in just these analyses' signatures."
        part.table("signature_regions", table, caption, shown=10)
    common = signatures.groupby(["feature", "gene"])["signature"].agg(count="size", signatures="; ".join)
    common = common[common["count"] > 1].sort_values("count", ascending=False, kind="stable").reset_index()
    part.table("signature_shared", common, "Features in more than one signature.", shown=10)
