"""The report's section on the libraries: depth, layouts, losses, lengths and qualities."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import EngFormatter, MaxNLocator

from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.paths import file_name
from bloodmark.reads.kernels.codes import PROFILE_LENGTH
from bloodmark.reads.qc import doubt_sentences
from bloodmark.results import StudyResults
from bloodmark.wording import shortened

FATES = {
    "reads_kept": "kept",
    "adapter_only": "adapter only",
    "too_short": "too short",
    "low_quality": "low quality",
    "too_long": "too long",
}
SHOWN = [
    "sample",
    "reads_in",
    "reads_kept",
    "distinct_sequences",
    "mean_length",
    "mean_quality",
    "adapter_left",
]
MAX_NAMED, ROOMY = 50, 36  # libraries: on an axis at all, and without touching at the usual size
LITTLE_KEPT, SHALLOW, MANY_ARTEFACTS = 0.5, 0.1, 0.05
ARTEFACTS = {
    "poly_g": "poly-G, which a two-colour instrument reads where it sees no signal,",
    "clipped_dimers": "adapter dimers that lack their first bases",
    "masked": "masked with N",
}


def show_fastqc(results: StudyResults, section: Section) -> None:
    ids = {file_name(sample): sample for sample in results.quality["sample"]}
    targets = {}
    for folder in results.fastqc:
        sample, when = folder.parent.name, folder.name
        for page in sorted(folder.glob("*_fastqc.html")):
            lane = page.name.removeprefix(sample).removesuffix("_fastqc.html").removesuffix("_after")
            targets[f"{ids[sample]}{lane.replace('_L', ', file ')}, {when} trimming"] = str(page)
    if targets:
        section.text(
            "FastQC assessed each file before and after Trimmomatic. Its limits are set for genomic DNA, so "
            "sound small-RNA libraries fail its tests of base content and duplication. The pages lie in "
            "tool_reports/ beside this report, and MultiQC can gather them."
        )
        section.links(targets, "FastQC's pages")


def show_libraries(results: StudyResults, page: Section) -> None:
    if results.data.sequences is None:
        return
    table, messages = results.quality, results.data.notes["messages"]
    kept = table["reads_kept"]
    page.text(
        f"Of {table['reads_in'].sum():,} reads in {len(table):,} libraries, {kept.sum() / table['reads_in'].sum():.1%} "
        f"were kept: {kept.median():,.0f} in the median library, from {kept.min():,} to {kept.max():,}. "
        + " ".join(messages)
    )
    for warning in warnings(table):
        page.text(warning)
    layouts = table.groupby(["layout", "layout_from", "input"]).size().rename("libraries").reset_index()
    page.table("layouts", layouts, "How the reads are built, from 5' to 3'. N is a base that the kit added.")
    draw_fates(page, table)
    draw_profiles(page, table)
    caption = "The libraries, shallowest first. qc.tsv has every measure."
    page.table(
        "libraries", table.sort_values("reads_kept", kind="stable").reindex(columns=SHOWN), caption, shown=10
    )


def warnings(table: pd.DataFrame) -> list[str]:
    kept = table["reads_kept"]
    findings = {
        f"Fewer than {LITTLE_KEPT:.0%} of the reads were kept": kept < LITTLE_KEPT * table["reads_in"],
        f"The depth is under {SHALLOW:.0%} of the median": kept < SHALLOW * kept.median(),
        **{
            f"Over {MANY_ARTEFACTS:.0%} of the reads were dropped as {name}": table[column]
            > MANY_ARTEFACTS * table["reads_in"]
            for column, name in ARTEFACTS.items()
        },
        "The qualities are SRA Lite's stand-ins, which leave nothing to trim,": table["sra_lite"].astype(
            bool
        ),
    }
    notes = table["notes"].fillna("").str.split("; ").explode()
    found = [(finding, table["sample"][holds]) for finding, holds in findings.items() if holds.any()]
    said = doubt_sentences(dict(zip(table["sample"], table["doubts"], strict=True)))
    said += [f"{finding} in {listed(samples, 5)}." for finding, samples in found]
    for note, rows in notes[notes != ""].groupby(notes[notes != ""]):
        said.append(f"In {listed(table['sample'][rows.index], 5)}, {note}.")
    return said


def draw_fates(page: Section, table: pd.DataFrame) -> None:
    fates = (
        table.sort_values("reads_in", ascending=False, kind="stable")
        .reindex(columns=["sample", *FATES])
        .fillna(0)
    )
    with page.figure(
        "read_fates", fates, "Each library's reads, and why any were dropped.", (7, 3.4)
    ) as figure:
        axes = figure.subplots()
        draw_stacks(
            axes, fates.set_index("sample").rename(columns=FATES), [f"C{x}" for x in range(len(FATES))]
        )
        axes.set(xlabel="Library, deepest first", ylabel="Reads")
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        figure.legend(loc="outside upper center", ncols=len(FATES))


def draw_stacks(axes: Axes, layers: pd.DataFrame, colours: list[str]) -> None:
    """A bar for each row, which is indexed by its sample, with a layer for each column."""
    edges, below = np.arange(len(layers) + 1) + 0.5, np.zeros(len(layers))
    for (name, heights), colour in zip(layers.items(), colours, strict=True):
        if heights.any():
            above = below + heights.to_numpy(float)
            axes.stairs(above, edges, baseline=below, fill=True, label=name, color=colour)
            below = above
    if len(layers) <= MAX_NAMED:
        axes.vlines(edges, 0, below.max(), color="white", linewidth=1)
        names = [shortened(name, 20) for name in layers.index]
        axes.set_xticks(edges[:-1] + 0.5, names, rotation=90, fontsize=7 if len(names) <= ROOMY else 5.5)
    axes.set(xlim=edges[[0, -1]], ylim=(0, None))


def profile(table: pd.DataFrame, column: str, first: int) -> pd.DataFrame:
    """A row for each length or position, and a column for each library that has the measure."""
    lines = {
        sample: pd.Series(values)
        for sample, values in zip(table["sample"], table[column], strict=True)
        if values
    }
    frame = pd.DataFrame(lines, dtype=float)
    return frame.set_axis(frame.index + first)


def draw_profiles(page: Section, table: pd.DataFrame) -> None:
    lengths = profile(table, "insert_lengths", 0).fillna(0)
    panels = {("Insert length (nt)", "Share of reads (%)"): 100 * lengths / lengths.sum()}
    qualities = profile(table, "quality_profile", 1)
    if not qualities.empty:
        panels["Position in the read", "Mean quality (Phred)"] = qualities
    parts = {
        measure: frame.rename_axis(index="at", columns="sample").stack().dropna()
        for (_, measure), frame in panels.items()
    }
    data = pd.concat(parts, names=["measure"]).rename("value").reset_index()
    caption = "Inserts before the length filter. A thin line is a library, and the thick one their median."
    if len(lengths) > PROFILE_LENGTH:
        caption += f" Longer inserts are drawn at {PROFILE_LENGTH} nt."
    with page.figure("read_profiles", data, caption, (7, 3)) as figure:
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, ((across, up), frame) in zip(row, panels.items(), strict=True):
            lines = [np.column_stack([frame.index, frame[sample]]) for sample in frame]
            axes.add_collection(
                LineCollection(lines, color="C5", linewidth=0.6, alpha=0.6, rasterized=len(lines) > MAX_NAMED)
            )
            axes.plot(frame.index, frame.median(axis=1), color="C0", linewidth=1.8)
            axes.set(xlabel=across, ylabel=up, ylim=(0, 1.08 * frame.max(axis=None)))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
