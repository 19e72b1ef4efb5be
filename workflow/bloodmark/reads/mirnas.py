"""Where known miRNAs lie in reads, which shows where the inserts start and end."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from bloodmark.paths import SMALL_RNAS
from bloodmark.reads.blocks import Block
from bloodmark.reads.words import WordIndex

ANCHOR = "anchor"  # ends the titles of the shipped miRNAs that are looked for
SEED = 16  # a miRNA is known by this many of its first bases
# One or two may be pieces of longer RNAs, or be cut otherwise in this tissue or species.
FEW, MANY = 3, 10
# Cells shorten or extend half of all miRNAs. Only a shortened one whose next base fits by chance, one in four,
# leaves a gap below the true one.
GAP_QUANTILE = 0.3


def anchors() -> list[str]:
    return sorted(re.findall(f" {ANCHOR}\n([ACGT]+)", SMALL_RNAS.read_text()))


@cache
def known_mirnas() -> tuple[WordIndex, np.ndarray]:
    """Their seeds, and a row of letters for each."""
    mirnas = anchors()
    letters = np.array(mirnas, "S").view(np.uint8).reshape(len(mirnas), -1)
    return WordIndex(mirna[:SEED] for mirna in mirnas), letters


@dataclass(frozen=True)
class Hits:
    """The reads that hold a known miRNA."""

    mirnas: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray  # bases before it
    gaps: np.ndarray  # bases after the last one that fits it
    overhangs: np.ndarray  # bases after its listed end; negative if it is shortened

    def where(self, chosen: np.ndarray) -> "Hits":
        return Hits(*(values[chosen] for values in vars(self).values()))

    def variety(self) -> int:
        return int(np.count_nonzero(np.bincount(self.mirnas)))

    def votes(self) -> np.ndarray:
        """They sum to 1. Every miRNA has a say, so that one abundant oddity cannot decide."""
        votes = self.counts / np.sqrt(np.bincount(self.mirnas, self.counts))[self.mirnas]
        return votes / votes.sum()

    def usual_offset(self) -> int | None:
        """None unless several miRNAs, and most votes, agree."""
        if self.variety() < FEW:
            return None
        shares = np.bincount(self.offsets, self.votes())
        best = int(shares.argmax())
        return best if shares[best] > 0.5 and self.where(self.offsets == best).variety() >= FEW else None

    def usual_gap(self) -> int | None:
        if self.variety() < FEW:
            return None
        return int(np.searchsorted(np.bincount(self.gaps, self.votes()).cumsum(), GAP_QUANTILE))


def find_mirnas(reads: Block) -> Hits:
    index, letters = known_mirnas()
    offsets, mirnas = index.find(reads)
    found = np.flatnonzero(offsets >= 0)
    offsets, mirnas = offsets[found], mirnas[found]
    rest, listed, columns = reads.lengths[found] - offsets, letters[mirnas], np.arange(letters.shape[1])
    read = reads.text.take((reads.starts[found] + offsets)[:, None] + columns, mode="clip")
    fitting = np.logical_and.accumulate((read == listed) & (columns < rest[:, None]), axis=1).sum(axis=1)
    return Hits(mirnas, reads.counts[found], offsets, rest - fitting, rest - np.count_nonzero(listed, axis=1))
