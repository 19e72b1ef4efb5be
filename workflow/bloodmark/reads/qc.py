"""What is recorded about each library, and the cohort's table of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.errors import InputError, listed
from bloodmark.io.tsv import write_rows
from bloodmark.reads.doubts import adapter_left, cohort_doubts, insert_doubts
from bloodmark.reads.files import COLLAPSED
from bloodmark.reads.kernels.codes import NO_UMI, TALLIES
from bloodmark.reads.layout import FileStart
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.trimming import Trimmer

NEARLY_ALL = 0.9
ADVICE = (
    "Results that rest on these libraries may be wrong. Check them in qc.tsv, then name their kit in the sheet's "
    "`kit` column, set reads.adapter, reads.random_5p and reads.random_3p, or take them off the sheet."
)
PROFILES = ("insert_lengths", "quality_profile")


def sample_qc(
    table: CollapsedTable, trimmer: Trimmer, starts: Sequence[FileStart], notes: Sequence[str] = ()
) -> dict[str, Any]:
    """The columns of qc.tsv, then the `PROFILES`, which are lists by length and by position."""
    layout = starts[0].layout
    tally = dict(zip(TALLIES, trimmer.tally.tolist(), strict=True))
    reads = table.abundance(molecules=False)
    kept = int(reads.sum())
    notes = [*notes, *(start.note for start in starts if start.note)]
    layouts = dict.fromkeys(str(start.layout) for start in starts)
    if len(layouts) > 1:
        notes.append("its files, or parts of one, differ in layout: " + ", ".join(layouts))
    if not kept:
        notes.append("no read was left after trimming")
    covered = trimmer.quality_reads > 0
    qc = {
        **asdict(layout),
        "reads_in": trimmer.reads_in,
        "reads_kept": kept,
        "kept_share": kept / trimmer.reads_in,
        **tally,
        "distinct_sequences": len(reads),
        "read_length": trimmer.bases_in / trimmer.reads_in,
        "mean_length": float(np.diff(table.offsets) @ reads / kept) if kept else None,
        "mean_quality": trimmer.quality_sums.sum() / trimmer.quality_reads.sum() if covered.any() else None,
        "adapter_left": adapter_left(table, reads, layout.adapter),
        **umi_qc(table, tally),
        "layout": str(layout),
        "layout_from": starts[0].source,
        "phred_offset": starts[0].phred_offset,
        "sra_lite": any(start.sra_lite for start in starts),
        "input": COLLAPSED if any(start.form == COLLAPSED for start in starts) else starts[0].form,
        "notes": "; ".join(dict.fromkeys(notes)),
        "insert_lengths": np.trim_zeros(trimmer.insert_lengths, "b").tolist(),
        "quality_profile": (trimmer.quality_sums[covered] / trimmer.quality_reads[covered]).round(2).tolist(),
    }
    return qc | {"doubts": "; ".join(insert_doubts(table, reads, qc, trimmer.trimming.kit == "none"))}


def umi_qc(table: CollapsedTable, tally: dict[str, int]) -> dict[str, Any]:
    if table.umis is None or not len(table.counts):
        return {"full_umi_share": None, "molecules": None}
    unread = table.counts[table.umis == NO_UMI]
    # A long insert ends the read before its adapter, however well the UMIs were sequenced.
    return {
        "full_umi_share": (table.counts.sum() - unread.sum()) / max(tally["kept_with_adapter"], 1),
        "molecules": len(table.counts) - len(unread) + int(unread.sum()),
    }


def add_cohort_doubts(qc: Mapping[str, dict[str, Any]]) -> None:
    for sample, doubt in list(cohort_doubts(qc)):
        qc[sample]["doubts"] = "; ".join(filter(None, [qc[sample].get("doubts"), doubt]))


def doubt_sentences(doubts: Mapping[str, str]) -> list[str]:
    """For the console and the report, from each sample's `doubts`."""
    samples: dict[str, list[str]] = {}
    for sample, joined in doubts.items():
        for doubt in filter(None, joined.split("; ")):
            samples.setdefault(doubt, []).append(sample)
    said = [f"In {listed(names, 5)}, {doubt}." for doubt, names in samples.items()]
    return [*said, ADVICE] if said else []


def choose_unit(qc: Mapping[str, dict[str, Any]], wanted: str) -> tuple[bool, str]:
    """Whether the whole cohort is counted in molecules, and a sentence that says why."""
    shares = {sample: row.get("full_umi_share") for sample, row in qc.items() if row["reads_kept"]}
    lacking = [sample for sample, share in shares.items() if share is None or share < NEARLY_ALL]
    cause = f"{listed(lacking, 5)}, fewer than {NEARLY_ALL:.0%} of the reads that reach the adapter hold a whole UMI"
    if wanted == "molecules" and lacking:
        raise InputError(
            f"Molecules are to be counted (by reads.count, or because the model was trained on them), but in {cause}. "
            "Leave those samples out, or count reads, in training too, with --set reads.count=reads."
        )
    if all(share is None for share in shares.values()):
        return False, "Reads were counted, since no library has UMIs."
    if wanted == "reads":
        return False, "Reads were counted and UMIs ignored, as reads.count asks."
    if lacking:
        return False, f"Reads were counted and UMIs ignored in every sample, because in {cause}."
    return True, "Molecules were counted: each UMI of an insert once, and each read without a whole UMI once."


def write_qc(qc: Mapping[str, dict[str, Any]], molecules: bool, table: Path, records: Path) -> None:
    """The table for people, and records with the profiles too for later jobs."""
    counted = "molecules" if molecules else "reads"
    columns = list(dict.fromkeys(key for row in qc.values() for key in row if key not in PROFILES))
    rows = ([sample, *map(row.get, columns), counted] for sample, row in qc.items())
    write_rows(["sample", *columns, "counted"], rows, table)
    records.write_text(json.dumps([{"sample": sample, **row} for sample, row in qc.items()]))
