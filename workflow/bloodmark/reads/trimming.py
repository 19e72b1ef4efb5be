"""Trims blocks of reads, and keeps account of what it saw and what it dropped."""

import numpy as np

from bloodmark.reads.blocks import LONGEST_READ, Block
from bloodmark.reads.kernels.codes import DIMER_PROBE, DIMER_SPAN, PROFILE_LENGTH, TALLIES
from bloodmark.reads.kits import LONGEST_ADAPTER, Layout, kits
from bloodmark.reads.layout import FileStart
from bloodmark.reads.native import PADDING, run_kernel
from bloodmark.reads.options import Trimming


def dimer_probes(layout: Layout) -> list[np.ndarray]:
    """The adapter's, unless it is too short to be known without its start, and that of the primer after a UMI."""
    own = layout.adapter[:DIMER_SPAN][-DIMER_PROBE:] if len(layout.adapter) >= DIMER_PROBE else ""
    primer = kits()["nebnext"].adapter[:DIMER_PROBE] if layout.umi_length else ""
    return [np.frombuffer(probe.encode() + bytes(PADDING), np.uint8) for probe in (own, primer)]


class Trimmer:
    """One for a sample, over all its files."""

    def __init__(self, trimming: Trimming):
        self.trimming = trimming
        self.reads_in = self.bases_in = 0
        self.tally = np.zeros(len(TALLIES), np.int64)
        self.insert_lengths = np.zeros(PROFILE_LENGTH + 1, np.int64)  # the last holds all longer ones
        self.quality_sums = np.zeros(PROFILE_LENGTH, np.int64)
        self.quality_reads = np.zeros(PROFILE_LENGTH, np.int64)
        self.column = np.zeros(3 * (LONGEST_ADAPTER + 1), np.int64)

    def trim(self, block: Block, start: FileStart) -> tuple[Block, np.ndarray]:
        """The inserts of the kept reads, and their UMIs. The block's own arrays are overwritten."""
        self.reads_in += int(block.counts.sum())
        self.bases_in += int(block.counts @ block.lengths)
        layout, trimming, cutoff = start.layout, self.trimming, 0
        if block.qualities is not None and start.phred_offset:
            self.add_qualities(block, block.qualities, start.phred_offset)
            cutoff = trimming.quality and trimming.quality + start.phred_offset
        adapter = np.frombuffer(layout.adapter.encode() + bytes(PADDING), np.uint8)
        umis = np.empty(len(block), np.int64)
        kept = run_kernel(
            "trim_reads",
            block.text,
            block.starts,
            block.lengths,
            block.starts if block.qualities is None else block.qualities,
            block.counts,
            len(block),
            cutoff,
            adapter,
            len(layout.adapter),
            *dimer_probes(layout),
            layout.random_5p,
            layout.random_3p,
            layout.umi_length,
            trimming.min_length,
            trimming.max_length or LONGEST_READ,
            self.column,
            umis,
            self.tally,
            self.insert_lengths,
        )
        inserts = Block(block.text, block.starts[:kept], block.lengths[:kept], block.counts[:kept])
        return inserts, umis[:kept]

    def add_qualities(self, block: Block, qualities: np.ndarray, offset: int) -> None:
        sums, ends = np.zeros(PROFILE_LENGTH, np.int32), np.zeros(PROFILE_LENGTH + 1, np.int64)
        run_kernel("sum_qualities", block.text, qualities, block.lengths, len(block), sums, ends)
        reaching = len(block) - ends.cumsum()[:-1]
        self.quality_sums += sums - offset * reaching
        self.quality_reads += reaching
