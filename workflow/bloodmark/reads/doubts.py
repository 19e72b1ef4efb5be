"""Holds each layout against the inserts that it gave, and against the cohort's other libraries."""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

import numpy as np

from bloodmark.reads import detection
from bloodmark.reads.blocks import Block
from bloodmark.reads.kits import Layout, kits
from bloodmark.reads.mirnas import MANY, Hits, find_mirnas
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.words import WordIndex

SAMPLED_READS, MIN_READS = 5000, 200
MUCH_ADAPTER, MOSTLY_SINGLE = 0.02, 0.9
LONG_INSERT, AMPLICON = 34, 160
NEARLY_EMPTY, NEARLY_EMPTY_SHARE = 1000, 0.02
SEVERAL = MANY // 2


def as_block(table: CollapsedTable, reads: np.ndarray) -> Block:
    offsets = table.offsets.astype(np.int64)
    return Block(table.bases, offsets[:-1], np.diff(offsets), reads)


def adapter_left(table: CollapsedTable, reads: np.ndarray, adapter: str) -> float | None:
    """The share of kept reads that still hold part of their adapter, or the start of any kit's."""
    if not len(reads):
        return None
    inserts = as_block(table, reads)
    starts = (kit.adapter[: detection.PROBE] for kit in kits().values() if len(kit.adapter) > detection.PROBE)
    holding = WordIndex(starts).find(inserts)[0] >= 0
    if adapter:  # not its first bases, which many dimers lack
        holding |= WordIndex([adapter[: detection.PROBE][-8:]]).find(inserts)[0] >= 0
    return float(reads[holding].sum() / reads.sum())


def insert_doubts(
    table: CollapsedTable, reads: np.ndarray, qc: Mapping[str, Any], no_kit: bool
) -> Iterator[str]:
    """Signs that the inserts are not the RNAs. `no_kit` is whether the user declared reads without an adapter."""
    kept = qc["reads_kept"]
    if kept < MIN_READS:
        return
    drawn = np.searchsorted(reads.cumsum(), np.linspace(0, kept - 1, min(kept, SAMPLED_READS)), "right")
    rows, counts = np.unique(drawn, return_counts=True)
    starts = table.offsets[rows].astype(np.int64)
    sample = Block(table.bases, starts, table.offsets[rows + 1] - starts, counts)
    sequences = sample.sequences()
    long = [sequence for sequence in sequences if len(sequence) >= LONG_INSERT]
    if qc["adapter_left"] > MUCH_ADAPTER or detection.unknown_adapter(long, ""):
        yield "many inserts still hold an adapter"
    elif qc["mean_length"] > AMPLICON:
        return
    elif qc["adapter"] and qc["kept_with_adapter"] < kept / 2:
        yield "most reads end before the adapter, so their inserts are cut short"
    elif not (qc["adapter"] or no_kit or detection.looks_trimmed(sequences)) and len(long) > len(rows) / 2:
        yield "no adapter was found, so the reads were kept whole"
    hits = find_mirnas(sample)
    yield from misplaced(hits)
    if hits.usual_offset() is None:
        start, end = detection.unanchored_ends(sample, fixed_too=True)
        if start and start.bases and start.is_clear:
            yield "the inserts start with random or shared bases"
        if end and end.bases and end.is_clear:
            yield "the inserts end with random or shared bases"
    if np.count_nonzero(reads == 1) > MOSTLY_SINGLE * kept:
        yield "nearly every insert is unlike all others, as when a UMI is left on"
    if detection.is_poly_a(qc["adapter"]) and qc["random_3p"]:
        yield "added bases lie before the poly(A) tail, which blurs where the inserts end"


def misplaced(hits: Hits) -> Iterator[str]:
    if hits.variety() < SEVERAL:
        return
    votes = hits.votes()

    def are_common(wrong: np.ndarray, share: float) -> bool:
        return bool(votes[wrong].sum() > share) and hits.where(wrong).variety() >= SEVERAL

    def form_a_peak(distances: np.ndarray, natural: int) -> bool:
        """Reads of a second layout are all off by the same number of bases."""
        return any(are_common(distances == far, 0.01) for far in {*distances.tolist()} if far > natural)

    # Cells move a miRNA's start by a base or two, and its end by a few.
    if are_common(hits.offsets > 0, 0.3) or form_a_peak(hits.offsets, 2):
        yield "many known miRNAs do not start where their inserts do"
    too_long = (
        are_common(hits.gaps > 0, 0.8)
        or are_common(hits.overhangs > 3, 0.2)
        or form_a_peak(hits.overhangs, 5)
    )
    if too_long or are_common(hits.overhangs < 0, 0.8):
        yield "many known miRNAs do not end where their inserts do"


def nearly_empty(qc: Mapping[str, dict[str, Any]]) -> list[str]:
    """Libraries with too few reads to give a profile, and far fewer than the rest."""
    fewest = min(NEARLY_EMPTY, NEARLY_EMPTY_SHARE * median(row["reads_kept"] for row in qc.values()))
    return [sample for sample, row in qc.items() if 0 < row["reads_kept"] < fewest]


def cohort_doubts(qc: Mapping[str, dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """A sample and a doubt. Studies do mix kits, so a layout that known miRNAs bear out needs no company."""
    layouts = {
        sample: Layout(row["adapter"], row["random_5p"], row["random_3p"])
        for sample, row in qc.items()
        if row["reads_kept"]
    }
    shown = Counter(layouts[s] for s in layouts if qc[s].get("layout_from") != detection.GUESS)
    for sample, own in layouts.items():
        usual = next((other for other, _ in shown.most_common() if other.adapter == own.adapter), own)
        source = qc[sample].get("layout_from")
        is_outvoted = source == detection.GUESS or (
            source == detection.LIKENESS and shown[usual] > shown[own]
        )
        if usual != own and is_outvoted:
            yield sample, f"the layout is unlike that of the other libraries with this adapter, {usual}"
    for sample in nearly_empty(qc):
        yield sample, "too few reads are left to give a profile, so it is counted as empty"
