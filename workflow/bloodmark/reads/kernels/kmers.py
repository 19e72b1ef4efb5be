"""Counts k-mers as numbers of two bits a base, in alphabetical order."""

from bloodmark.reads.kernels.vectors import INTS, TEXT, WORDS, helper, mixed

# For each of the 32 places in the alphabet: whether it is A, C, G or T, and then its two bits.
PLAIN = sum(1 << letter % 32 for letter in b"ACGT")
CODES = sum(code << 2 * (letter % 32) for code, letter in enumerate(b"ACGT"))


@helper
def base_code(letter: int) -> int:
    """0 to 3 for A, C, G and T; 4 for the other capitals."""
    place = letter & 31
    return (CODES >> 2 * place & 3) | (~PLAIN >> place & 1) << 2


def count_kmers(
    bases: TEXT,
    offsets: INTS,
    weights: WORDS,
    size: int,
    k: int,
    part: int,
    parts: int,
    slots: WORDS,
    mask: int,
) -> int:
    """Add each sequence's weight to its k-mers. Returns the number of k-mers met, weighted.

    With no `parts`, `slots` has a count for every k-mer. Otherwise it is a hash table of (count, k-mer) pairs
    that takes only the k-mers whose hash falls in this part.
    """
    total, last_k = 0, (1 << 2 * k) - 1
    for sequence in range(size):
        weight, kmer, run = weights[sequence], 0, 0
        if weight == 0:
            continue
        for at in range(offsets[sequence], offsets[sequence + 1]):
            code = base_code(bases[at])
            kmer, run = (kmer << 2 | code) & last_k, run + 1 if code < 4 else 0
            if run < k:
                continue
            total += weight
            if parts == 0:
                slots[kmer] += weight
                continue
            value = mixed(mixed(kmer, 0), 0)
            if (value >> 40 & 0xFFFFFF) * parts >> 24 == part:
                slot = value & mask
                while slots[2 * slot] and slots[2 * slot + 1] != kmer:
                    slot = (slot + 1) & mask
                slots[2 * slot] += weight
                slots[2 * slot + 1] = kmer
    return total
