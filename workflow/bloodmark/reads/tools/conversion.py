"""From Trimmomatic's FASTQ to FASTA by Biopython, with the rest of the layout and the account of every read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from Bio.SeqIO.QualityIO import FastqGeneralIterator
from isal import igzip

from bloodmark.reads.blocks import Block
from bloodmark.reads.files import open_reads
from bloodmark.reads.kernels import codes
from bloodmark.reads.layout import FileStart
from bloodmark.reads.native import run_kernel
from bloodmark.reads.options import Trimming
from bloodmark.reads.qc import sample_qc
from bloodmark.reads.table import CollapsedTable
from bloodmark.reads.tools.inserts import collapse_fasta, fasta_record
from bloodmark.reads.tools.staging import Lane, number_and_count, read_plan, titles
from bloodmark.reads.trimming import Trimmer, dimer_probes


def convert(lane: Lane, staged: Path, trimmed: Path, account: Trimmer) -> Iterator[str]:
    """The kept inserts as FASTA."""
    for kept in kept_inserts(lane, staged, trimmed, account):
        yield "".join(fasta_record(insert, count, umi) for _, insert, count, umi in kept)


def kept_inserts(
    lane: Lane, staged: Path, trimmed: Path, account: Trimmer
) -> Iterator[list[tuple[int, str, int, str]]]:
    """Block by block, each kept read's position in the lane, insert, count and UMI.

    The raw reads are read alongside, for the UMIs and losses that Trimmomatic cut.
    """
    layout, done = lane.start.layout, 0
    cuts = trimmed_reads(lane, trimmed)
    for block in open_reads(lane.raw(staged)).blocks():
        reads, raw = [unpadded(next(cuts)) for _ in range(len(block))], block.sequences()
        block.counts[:] = [number_and_count(title)[1] for title in titles(block)]
        ends = layout.random_5p + np.array([len(read) for read in reads])
        kept, clipped = account_for(account, block, lane.start, ends)
        counts, umi_starts = block.counts.tolist(), (ends + len(layout.adapter)).tolist()
        yield [
            (
                done + i,
                reads[i][: len(reads[i]) - layout.random_3p],
                counts[i],
                whole_umi(raw[i], umi_starts[i], layout.umi_length) if clipped[i] else "",
            )
            for i in np.flatnonzero(kept).tolist()
        ]
        done += len(block)


def trimmed_reads(lane: Lane, trimmed: Path) -> Iterator[str]:
    """What is left of each raw read, in order: "" where it was dropped."""
    done = 0
    with lane.trimmed(trimmed).open() as stream:
        for title, bases, _ in FastqGeneralIterator(stream):
            number = number_and_count(title)[0]
            yield from [""] * (number - done - 1)
            yield bases
            done = number
    yield from [""] * (lane.reads - done)


def unpadded(read: str) -> str:
    return read.rstrip("N") if read.endswith("NN") else read


def whole_umi(read: str, start: int, length: int) -> str:
    umi = read[start : start + length]
    return umi if len(umi) == length and not umi.strip("ACGT") else ""


def account_for(
    account: Trimmer, raw: Block, start: FileStart, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Enter reads that were cut at `ends` in the account. Returns which are kept, and which held the adapter."""
    trimming, layout, counts = account.trimming, start.layout, raw.counts
    account.reads_in += int(counts.sum())
    account.bases_in += int(counts @ raw.lengths)
    good = raw.lengths
    if raw.qualities is not None and start.phred_offset:
        account.add_qualities(raw, raw.qualities, start.phred_offset)
        if trimming.quality:
            low = "".join(map(chr, range(start.phred_offset + trimming.quality)))
            good = np.array([len(letters.rstrip(low)) for letters in raw.strings(raw.qualities)])
    clipped = (ends < good) & bool(layout.adapter)
    random = layout.random_5p + layout.random_3p
    artefacts = np.empty(len(raw), np.int64)
    probes = dimer_probes(layout)
    run_kernel("find_artefacts", raw.text, raw.starts, raw.lengths, len(raw), random, *probes, artefacts)
    # Trimmomatic lets an N match any base of the adapter.
    artefacts[clipped & (good - ends >= codes.WHOLE_ADAPTER) & (artefacts != codes.MASKED)] = 0
    is_sound, dimers = artefacts == 0, artefacts == codes.CLIPPED_DIMERS
    lengths = np.maximum(ends - random, 0) * is_sound
    too_long, too_short = lengths > (trimming.max_length or np.inf), lengths < trimming.min_length
    adapter_only = np.where(is_sound, clipped & (lengths == 0), dimers)
    low_quality = np.where(
        is_sound, too_short & ~clipped & (raw.lengths - random >= trimming.min_length), ~dimers
    )
    kept = ~too_long & ~too_short
    fates = {
        "adapter_only": adapter_only,
        "too_short": too_short & ~adapter_only & ~low_quality,
        "low_quality": low_quality,
        "clipped_dimers": dimers,
        "poly_g": artefacts == codes.POLY_G,
        "masked": artefacts == codes.MASKED,
        "too_long": too_long,
        "kept_with_adapter": kept & clipped,
        "quality_trimmed": good < raw.lengths,
    }
    account.tally += [counts[fates[name]].sum() for name in codes.TALLIES]
    np.add.at(account.insert_lengths, np.minimum(lengths, codes.PROFILE_LENGTH), counts)
    return kept, clipped


def collapse_trimmed(
    staged: Path, trimmed: Path, trimming: Trimming, fasta: Path
) -> tuple[CollapsedTable, dict[str, Any]]:
    """The built-in engine's table and QC. `fasta` gets the kept inserts, gzipped."""
    lanes, notes = read_plan(staged)
    account = Trimmer(trimming)
    with igzip.open(fasta, "wt", compresslevel=1) as stream:
        for lane in lanes:
            stream.writelines(convert(lane, staged, trimmed, account))
    starts = [lane.start for lane in lanes]
    table = collapse_fasta(fasta, with_umis=any(start.layout.umi_length for start in starts))
    return table, sample_qc(table, account, starts, notes)
