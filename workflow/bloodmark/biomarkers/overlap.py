"""The features that the signatures of several models and analyses share."""

import numpy as np
import pandas as pd

from bloodmark.display.section import Section
from bloodmark.results import StudyResults


def membership(signatures: pd.DataFrame) -> pd.DataFrame:
    """Features x signatures, true where held, from rows of `signature` and `feature`."""
    held = pd.crosstab(signatures["feature"], signatures["signature"]) > 0
    return held[signatures["signature"].unique()]


def pairwise_overlap(held: pd.DataFrame) -> pd.DataFrame:
    """Features shared by each pair; the diagonal holds each signature's size."""
    return held.astype(int).T @ held.astype(int)


def regions(held: pd.DataFrame) -> pd.DataFrame:
    """The regions of a Venn diagram: how many features are in just each combination of signatures."""
    names = [" & ".join(held.columns[row]) for row in held.to_numpy()]
    return pd.Series(names, name="signatures").value_counts().reset_index()


def show_overlap(results: StudyResults, part: Section) -> None:
    if (signatures := results.kept("signatures")).empty:
        return
    signatures = signatures.assign(signature=signatures["analysis"] + ": " + signatures["model"])
    if signatures["signature"].nunique() < 2:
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
