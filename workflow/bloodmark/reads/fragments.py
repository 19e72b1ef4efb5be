"""Cuts a sample's trimmed reads into blocks, from its collapsed table and the order of its reads."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bloodmark.errors import InputError
from bloodmark.reads.table import CollapsedTable

MAX_DRAWN_FROM = 10**9 - 1  # NumPy's limit for drawing without replacement


def block_edges(reads: int, blocks: int) -> np.ndarray:
    """As `seqkit split -p` cuts: the size is rounded up, so the last blocks can be short or empty."""
    return np.minimum(np.arange(blocks + 1) * -(-reads // blocks), reads)


def cut(
    table: CollapsedTable,
    order: np.ndarray | None,
    blocks: int,
    wanted: Sequence[int],
    sample: str,
    seed: int,
) -> Iterator[CollapsedTable]:
    """The `wanted` blocks, counted from 1 and ascending. Without an `order` they are drawn at random.

    Each block keeps its own UMIs, so a molecule with reads in two blocks counts once in each.
    """
    edges = block_edges(int(table.counts.sum()), blocks).tolist()
    spans = [(edges[block - 1], edges[block]) for block in wanted]
    if order is None:
        return (with_counts(table, counts) for counts in random_blocks(table, spans, sample, seed))
    return (of_reads(table, order[start:end]) for start, end in spans)


def of_reads(table: CollapsedTable, rows: np.ndarray) -> CollapsedTable:
    if table.umis is None:
        return replace(table, counts=np.bincount(rows, minlength=len(table.counts)))
    # With UMIs there are nearly as many rows as reads, so a block lists only its own.
    return of_rows(table, *np.unique(rows, return_counts=True))


def with_counts(table: CollapsedTable, counts: np.ndarray) -> CollapsedTable:
    if table.umis is None:
        return replace(table, counts=counts)
    return of_rows(table, np.flatnonzero(counts), counts[counts > 0])


def of_rows(table: CollapsedTable, rows: np.ndarray, counts: np.ndarray) -> CollapsedTable:
    assert table.sequence_of_row is not None and table.umis is not None
    return replace(table, counts=counts, sequence_of_row=table.sequence_of_row[rows], umis=table.umis[rows])


def random_blocks(
    table: CollapsedTable, spans: list[tuple[int, int]], sample: str, seed: int
) -> Iterator[np.ndarray]:
    """Each row's reads in these spans of a shuffled library. No read is drawn twice."""
    if table.counts.sum() > MAX_DRAWN_FROM:
        raise InputError(
            f"Sample {sample!r} has {table.counts.sum():,} collapsed reads, and fragments can be drawn from at "
            f"most {MAX_DRAWN_FROM:,}. Check that its file holds plain counts of reads."
        )
    rng = np.random.default_rng([seed, zlib.crc32(sample.encode())])
    # Drawn in alphabetical order, so that sorting the file another way changes nothing.
    sequences = table.sequences()
    rank = np.argsort(sorted(range(len(sequences)), key=sequences.__getitem__))
    place = rank if table.sequence_of_row is None else np.arange(len(table.counts))
    left, drawn_to = np.empty_like(table.counts), 0
    left[place] = table.counts
    for start, end in spans:
        left -= rng.multivariate_hypergeometric(left, start - drawn_to)
        block = rng.multivariate_hypergeometric(left, end - start)
        left, drawn_to = left - block, end
        yield block[place]


def compact(block: CollapsedTable) -> CollapsedTable:
    """Without the sequences that only other blocks hold."""
    present, lengths = block.abundance(molecules=False) > 0, np.diff(block.offsets)
    bases = block.bases[np.repeat(present, lengths)]
    offsets = np.append(0, np.cumsum(lengths[present])).astype(np.int32)
    if block.sequence_of_row is None:
        return CollapsedTable(bases, offsets, block.counts[present])
    renumbered = np.cumsum(present, dtype=np.int32) - 1
    return CollapsedTable(bases, offsets, block.counts, renumbered[block.sequence_of_row], block.umis)
