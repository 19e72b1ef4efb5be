"""The biomarkers' section of the report."""

import pandas as pd

from bloodmark.biomarkers.levels import subject_medians
from bloodmark.biomarkers.plots import draw_distributions, draw_heat_map
from bloodmark.biomarkers.table import BiomarkerTable
from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.kinds.genotypes import COPIES
from bloodmark.small_rnas.reference import SPIKE_IN

LISTED, PLOTTED, MAPPED = 15, 12, 30
SHOWN = [
    "name",
    "feature",
    "mean_cpm",
    "importance",
    "stability",
    "direction",
    "class",
    "effect_size",
    "auroc",
]
BESIDE_PARENT = ["name", "mean_cpm", "parent_mean_cpm", "effect_size", "parent_effect_size"]


def show_biomarkers(part: Section, model: str, found: BiomarkerTable, data: Dataset) -> None:
    table, levels = found.table[found.table["model"] == model], found.levels
    if table.empty:
        return
    part.text(
        f"What the {model} model relied on. Importance is the mean share over the training folds, and stability the "
        "share of folds that ranked it among their best. Effect size (Hedges' g) and AUROC compare subjects of the "
        "whole cohort, in which these were picked, so expect smaller values in new subjects. A model that scores "
        "at chance still has a ranking, which then means nothing."
    )
    shown = table[SHOWN] if found.sequences is not None else table[SHOWN].drop(columns="mean_cpm")
    if (shown["name"] == shown["feature"]).all():
        shown = shown.drop(columns="name")
    part.table("biomarkers", shown, "biomarkers.tsv has every model's, with more columns.", LISTED)
    top = table.head(MAPPED)
    show_variants(part, top)
    if len(adapters := top.loc[top["adapter"] != "", "feature"]):
        part.text(
            f"Caution: adapter sequence is among the top {MAPPED}, in {listed(adapters, 3)}. The model may be "
            "telling library preparations apart. Check `adapter_left` in qc.tsv."
        )
    if len(spiked := top.loc[top["biotype"] == SPIKE_IN, "name"]):
        part.text(
            f"Caution: a spike-in is among the top {MAPPED}: {listed(spiked, 3)}. The model may be reading how much "
            "RNA each sample yielded. With reads.features: molecules, no model sees the spike-ins' counts."
        )
    top = top[top["measured"].isin(levels.values.columns)]
    if top.empty:
        return
    subjects = subject_medians(levels.values[top["measured"]], data)
    titles = [row.name or row.feature for row in top.itertuples()]
    units = [levels.label(feature) for feature in top["measured"]]
    caption = "The leading biomarkers by class."
    if levels.unit != COPIES:
        caption += " A point is a subject's median, and a line the class's."
    draw_distributions(
        part, "biomarker_plots", subjects.iloc[:, :PLOTTED], titles[:PLOTTED], units[:PLOTTED], caption
    )
    scaled = (subjects - subjects.mean()) / subjects.std().replace(0, 1)
    caption = "The leading biomarkers in each subject, the most important first. Grey is missing."
    draw_heat_map(part, "biomarker_heat_map", scaled, titles, "z-score", caption)


def show_variants(part: Section, top: pd.DataFrame) -> None:
    if len(variants := top.dropna(subset="parent_mean_cpm")):
        caption = (
            "A plain name stands for the whole molecule, with all its isomiRs. These rows are single variants, "
            "which differ between the classes where their parent molecule hardly does."
        )
        named = variants["name"].where(variants["name"] != "", variants["feature"])
        part.table("biomarker_variants", variants.assign(name=named)[BESIDE_PARENT], caption, LISTED)
