"""Cuts a file where its reads change layout, as where `cat` joined the libraries of two kits."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from bloodmark.reads.blocks import Block
from bloodmark.reads.detection import PROBE
from bloodmark.reads.kits import kits
from bloodmark.reads.mirnas import FEW, known_mirnas
from bloodmark.reads.words import WordIndex

WINDOW = 128  # reads at each block's end: enough to judge, and few enough to cost no time
MIN_HITS, NEARLY_ALL = 6, 0.85
MAX_PARTS = 20  # each is read again for its layout


@cache
def adapter_starts() -> WordIndex:
    """Poly(A) is known by a longer run than its kits list."""
    return WordIndex(kit.adapter[:PROBE].ljust(PROBE, "A") for kit in kits().values() if kit.adapter)


def marks(reads: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each read's listed adapter, and the offset and number of its miRNA. -1 where it has none."""
    return adapter_starts().find(reads)[1], *known_mirnas()[0].find(reads)


def usual_marks(reads: Block) -> list[int | None]:
    """The adapter and the offset that nearly all show, or None where the reads do not tell."""
    adapters, offsets, mirnas = marks(reads)
    usual: list[int | None] = [None, None]
    votes = np.bincount(adapters + 1, minlength=2)
    if votes[0] >= WINDOW - 1:
        usual[0] = -1
    elif votes[1:].max() >= max(WINDOW / 4, NEARLY_ALL * votes[1:].sum()):
        usual[0] = int(votes[1:].argmax())
    votes = np.bincount(offsets + 1, minlength=2)[1:]
    best = int(votes.argmax())
    if (
        votes[best] >= max(MIN_HITS, NEARLY_ALL * votes.sum())
        and len({*mirnas[offsets == best].tolist()}) >= FEW
    ):
        usual[1] = best
    return usual


def numbered_parts(blocks: Iterable[Block]) -> Iterator[tuple[int, Block]]:
    """The same reads, with the number of their part."""
    part, before = 0, list[int | None]()
    for block in blocks:
        before = before or usual_marks(block.take(slice(WINDOW)))
        last = usual_marks(block.take(slice(-WINDOW, None)))
        changed = [i for i in (0, 1) if None not in (before[i], last[i]) and before[i] != last[i]]
        if changed and part < MAX_PARTS:
            each = marks(block)
            leaning = sum((each[i] == before[i]).astype(int) - (each[i] == last[i]) for i in changed)
            cut = int(np.append(0, np.cumsum(leaning)).argmax())
            if cut:
                yield part, block.take(slice(cut))
            part, block, before = part + 1, block.take(slice(cut, None)), last
        before = [old if new is None else new for old, new in zip(before, last, strict=True)]
        yield part, block
