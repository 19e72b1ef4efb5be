"""The report's section on small RNAs: composition, miRNAs against depth, spike-ins and haemolysis."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from bloodmark.audit.haemolysis import haemolysis_factor
from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.matrices import per_million
from bloodmark.report.libraries import draw_stacks
from bloodmark.results import StudyResults
from bloodmark.small_rnas.composition import biotypes_of, percentages, poor_match
from bloodmark.small_rnas.molecules import molecule_counts
from bloodmark.small_rnas.reference import MIRNA, SPIKE_IN, UNASSIGNED

DETECTED_FROM = 10  # reads or UMIs; one or two may be misreadings of a relative
DRAWN_BIOTYPES, TRACE = 6, 0.1  # per cent
# A spike-in that fewer libraries hold is a stray read, or a diet's.
SPIKED_SHARE, FAR_FROM_MEDIAN = 0.5, 10


def show_small_rnas(results: StudyResults, part: Section) -> None:
    if results.small_rnas is None:
        return
    counted = Dataset.load(results.small_rnas)
    unit = "UMIs" if counted.notes["by_umi"] else "reads"
    part.text(f"Inserts were matched to {counted.notes['reference']}. The tables are in counts/.")
    if warning := poor_match(counted):
        part.text(warning)
        part.keep("inferred", pd.DataFrame({"sentence": [warning]}))
        return
    shares = pd.DataFrame(percentages(counted), counted.samples)
    measures = library_measures(counted, molecule_counts(results.data, results.small_rnas))
    part.text(
        f"In the median library {shares[MIRNA].median():.1f}% of the {unit} are miRNAs (from {shares[MIRNA].min():.1f}% "
        f"to {shares[MIRNA].max():.1f}%), {shares[UNASSIGNED].median():.1f}% match nothing, and "
        f"{measures['mirnas_detected'].median():,.0f} miRNAs have {DETECTED_FROM} or more {unit}."
    )
    if "spike_in_cpm" in measures:
        ratio = measures["spike_in_cpm"] / measures["spike_in_cpm"].median()
        if len(odd := measures["sample"][~ratio.between(1 / FAR_FROM_MEDIAN, FAR_FROM_MEDIAN)]):
            part.text(
                f"The spike-ins' share is over {FAR_FROM_MEDIAN} times above or below the median in {listed(odd, 5)}. "
                "A high share means that a sample yielded little RNA."
            )
    draw_composition(part, shares, unit)
    draw_measures(part, measures, unit)


def library_measures(counted: Dataset, molecules: Dataset) -> pd.DataFrame:
    biotypes = biotypes_of(counted)
    detected = (counted.values[:, biotypes == MIRNA] >= DETECTED_FROM).sum(axis=1)
    table = pd.DataFrame({"sample": counted.samples, "depth": counted.totals, "mirnas_detected": detected})
    spiked = (biotypes == SPIKE_IN) & ((counted.values > 0).mean(axis=0) > SPIKED_SHARE)
    if spiked.any():
        table["spike_in_cpm"] = counted.values[:, spiked].sum(axis=1) * per_million(counted)
    if factor := haemolysis_factor(molecules):
        table["haemolysis"] = factor.values
    return table


def draw_composition(part: Section, shares: pd.DataFrame, unit: str) -> None:
    shares = shares.sort_values(MIRNA, ascending=False, kind="stable").rename_axis("sample")
    named = shares.drop(columns=UNASSIGNED)
    means = named.mean()
    minor = named.columns.difference(means[means >= TRACE].nlargest(DRAWN_BIOTYPES).index)
    layers = named.drop(columns=minor).assign(**{"other biotypes": named[minor].sum(axis=1)})
    caption = "The composition of each library, by biotype."
    with part.figure("composition", shares.reset_index(), caption, (7, 3.4)) as figure:
        axes = figure.subplots()
        colours = [*(f"C{place}" for place in range(layers.shape[1] - 1)), "0.45", "0.85"]
        draw_stacks(
            axes, layers.join(shares[UNASSIGNED]).rename(columns=lambda name: name.replace("_", " ")), colours
        )
        axes.set(xlabel="Library, richest in miRNA first", ylabel=f"Share of {unit} (%)", ylim=(0, 100))
        figure.legend(loc="outside right center", reverse=True)


def draw_measures(part: Section, measures: pd.DataFrame, unit: str) -> None:
    panels = {
        "mirnas_detected": (f"miRNAs with {DETECTED_FROM}+ {unit}", "Deeper libraries detect more miRNAs."),
        "spike_in_cpm": ("Spike-ins (CPM)", "Spike-ins take a larger share where a sample had less RNA."),
        "haemolysis": (
            "log2(miR-451a / miR-23a-3p)",
            "The ratio of miR-451a to miR-23a-3p rises with haemolysis.",
        ),
    }
    panels = {column: panel for column, panel in panels.items() if column in measures}
    caption = " ".join(["A point is a library.", *(meaning for _, meaning in panels.values())])
    with part.figure("library_measures", measures, caption, (1.3 + 2.1 * len(panels), 2.6)) as figure:
        row: list[Axes] = figure.subplots(1, len(panels), squeeze=False)[0].tolist()
        for axes, (column, (label, _)) in zip(row, panels.items(), strict=True):
            axes.plot(measures["depth"], measures[column], ".", alpha=0.7)
            axes.set(xlabel=f"Depth ({unit})", ylabel=label)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
