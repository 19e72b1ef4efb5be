"""The cohort's isomiRs, gathered from one library at a time."""

from typing import IO

import numpy as np

from bloodmark.reads.blocks import Block
from bloodmark.reads.collapser import Collapser
from bloodmark.reads.table import CollapsedTable

# Rarer ones are mostly misreadings, of which a deep cohort has millions.
MIN_SHARE = 1e-6


class Isomirs:
    """Libraries' counts wait in the file `waiting` until it is known which sequences are common."""

    def __init__(self, waiting: IO[bytes]):
        self.collapser, self.waiting, self.libraries = Collapser("The cohort's isomiRs"), waiting, 0

    def add(self, inserts: Block) -> None:
        np.save(self.waiting, self.collapser.add(inserts, np.zeros(0)))
        np.save(self.waiting, inserts.counts)
        self.libraries += 1

    def common(self, total: int) -> tuple[list[str], np.ndarray]:
        """Those without ambiguous bases that hold `MIN_SHARE` of the cohort's `total`, and sequences x libraries."""
        table = self.collapser.finish()
        frequent = np.flatnonzero(table.counts >= max(1, MIN_SHARE * total))
        chosen = {
            number: sequence
            for number, sequence in zip(frequent.tolist(), sequences_at(table, frequent), strict=True)
            if not sequence.lstrip("ACGT")
        }
        row_of = np.full(len(table.counts), len(chosen), np.int32)
        row_of[list(chosen)] = np.arange(len(chosen))
        counts = np.zeros((self.libraries, len(chosen) + 1), np.int64)
        self.waiting.seek(0)
        for library in counts:
            rows = row_of[np.load(self.waiting)]
            library[rows] = np.load(self.waiting)
        return list(chosen.values()), counts[:, :-1].T


def sequences_at(table: CollapsedTable, numbers: np.ndarray) -> list[str]:
    text = table.bases.tobytes()
    spans = zip(table.offsets[numbers].tolist(), table.offsets[numbers + 1].tolist(), strict=True)
    return [text[start:end].decode() for start, end in spans]
