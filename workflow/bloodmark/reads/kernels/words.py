"""Finds in each read the first of many words of one size."""

from bloodmark.reads.kernels.kmers import base_code
from bloodmark.reads.kernels.vectors import TEXT, WORDS, helper


@helper
def number_of(word: int, words: WORDS, size: int) -> int:
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) >> 1
        if words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return low if words[low] == word else -1


def find_words(
    text: TEXT,
    starts: WORDS,
    lengths: WORDS,
    reads: int,
    k: int,
    sieve: TEXT,
    sieve_mask: int,
    words: WORDS,
    size: int,
    places: WORDS,
    numbers: WORDS,
) -> int:
    """`words` ascend, at two bits a base, and `sieve` marks their last bits. A read without one gets -1 twice."""
    last_k = (1 << 2 * k) - 1
    for read in range(reads):
        places[read], numbers[read] = -1, -1
        word, run, start = 0, 0, starts[read]
        for at in range(lengths[read]):
            code = base_code(text[start + at])
            word, run = (word << 2 | code) & last_k, run + 1 if code < 4 else 0
            if sieve[word & sieve_mask] and run >= k:
                number = number_of(word, words, size)
                if number >= 0:
                    places[read], numbers[read] = at + 1 - k, number
                    break
    return 0
