"""Looks up many words at once in blocks of reads."""

from collections.abc import Iterable

import numpy as np

from bloodmark.reads.blocks import Block
from bloodmark.reads.native import run_kernel

CODES = bytes.maketrans(b"ACGT", bytes(range(4)))


class WordIndex:
    """Words of one size, of A, C, G and T. They are numbered in alphabetical order."""

    def __init__(self, words: Iterable[str]):
        self.words = sorted(set(words))
        self.k = len(self.words[0])
        letters = np.frombuffer("".join(self.words).encode().translate(CODES), np.uint8).reshape(-1, self.k)
        self.codes = letters @ 4 ** np.arange(self.k)[::-1]
        # Sparse, so that few words pass by chance, yet small enough for the cache.
        self.sieve = np.zeros(16 << max(len(self.words).bit_length(), 8), np.uint8)
        self.sieve[self.codes % len(self.sieve)] = 1

    def find(self, reads: Block) -> tuple[np.ndarray, np.ndarray]:
        """The place and the number of each read's first word, or -1."""
        places, numbers = np.empty((2, len(reads)), np.int64)
        given = (reads.text, reads.starts, reads.lengths, len(reads))
        index = (self.sieve, len(self.sieve) - 1, self.codes, len(self.codes))
        run_kernel("find_words", *given, self.k, *index, places, numbers)
        return places, numbers
