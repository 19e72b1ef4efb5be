"""Simulated small-RNA libraries: isomiRs, a tail of rare fragments, sequencing errors and any kit's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from isal import igzip

from bloodmark.reads.kits import Layout, kits

BASES = np.frombuffer(b"ACGT", np.uint8)
READS_PER_CHUNK = 100_000
# (bases lost at the 5' end, bases lost at the 3' end, bases added there): share of an RNA's reads.
ISOMIRS = {
    (0, 0, ""): 0.58,
    (0, 1, ""): 0.17,
    (0, 2, ""): 0.06,
    (0, 0, "A"): 0.07,
    (0, 0, "T"): 0.06,
    (0, 1, "A"): 0.02,
    (1, 0, ""): 0.04,
}
TAIL_LENGTHS = range(12, 37)
# What the sequencer reads after the adapter, or after the UMI.
DOWNSTREAM = {
    "TGGAATTC": "AACTCCAGTCACATCACGATCTCGTATGCCGTCTTCTGCTTG",
    "AGATCGGA": "GAACTCCAGTCACATCACGATCTCGTATG",
}
READ_PRIMER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC"
TITLE = b"@SIM:1:FLOWCELL:1:0000:00000:00000 1:N:0:ATCACG\n"
TITLE_DIGITS = [place for place in range(TITLE.index(b" ")) if TITLE[place] == ord("0")]


@dataclass(frozen=True)
class Catalogue:
    names: list[str]
    sequences: list[str]
    abundance: np.ndarray  # shares, highest first


def random_catalogue(size: int, seed: int) -> Catalogue:
    """miRNA-like sequences, a few of which hold most of the reads."""
    rng = np.random.default_rng(seed)
    lengths = rng.choice([20, 21, 22, 23, 24], size, p=[0.05, 0.2, 0.5, 0.2, 0.05])
    sequences = [rng.choice(BASES, length).tobytes().decode() for length in lengths]
    return Catalogue([f"sim-miR-{i + 1}" for i in range(size)], sequences, ranked_shares(size))


def ranked_shares(size: int) -> np.ndarray:
    abundance = (np.arange(size) + 5.0) ** -1.4
    return abundance / abundance.sum()


def vary(abundance: np.ndarray, sd: float, rng: np.random.Generator) -> np.ndarray:
    """Another subject's or sample's shares: each is multiplied by a log-normal factor."""
    varied = abundance * rng.lognormal(0, sd, len(abundance))
    return varied / varied.sum()


@dataclass(frozen=True)
class Sequencer:
    read_length: int | None = None  # by default 51, or 76 where a UMI must be reached
    error_rate: float = 0.003
    tail: float = 0.05  # the share of reads from fragments that are seen once
    copies: float = 1.0  # reads of a molecule, on average
    qualities: np.ndarray | None = None  # rows of quality letters to draw from


def simulated_qualities(length: int, rng: np.random.Generator, rows: int = 2000) -> np.ndarray:
    """High at first and falling, in a few reads badly."""
    decline = rng.exponential(5, (rows, 1)) * np.linspace(0, 1, length) ** 2
    scores = 38 - decline - rng.exponential(1.5, (rows, length)).round()
    return (scores.clip(2, 40) + 33).astype(np.uint8)


def read_of(insert: str, layout: Layout, length: int) -> bytes:
    """With "N" wherever a random base goes."""
    after = READ_PRIMER if layout.umi_length else DOWNSTREAM.get(layout.adapter[:8], READ_PRIMER)
    parts = (
        "N" * layout.random_5p,
        insert,
        "N" * layout.random_3p,
        layout.adapter,
        "N" * layout.umi_length,
        after,
    )
    return "".join(parts).ljust(length, "A")[:length].encode()


@lru_cache(maxsize=4)  # a cohort's libraries share them
def read_templates(sequences: tuple[str, ...], layout: Layout, length: int) -> tuple[np.ndarray, np.ndarray]:
    """A row of letters for each isomiR and each length of the tail, and how many precede the adapter."""
    inserts = [s[start : len(s) - end] + added for s in sequences for start, end, added in ISOMIRS]
    inserts += ["N" * size for size in TAIL_LENGTHS]
    letters = np.array([read_of(insert, layout, length) for insert in inserts]).view(np.uint8)
    sizes = np.array([layout.random_5p + len(insert) + layout.random_3p for insert in inserts])
    return letters.reshape(-1, length), sizes


def fastq_chunks(
    sequences: Sequence[str],
    abundance: np.ndarray,
    reads: int,
    layout: Layout,
    seed: int,
    sequencer: Sequencer,
) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    length = sequencer.read_length or (76 if layout.umi_length else 51)
    templates, sizes = read_templates(tuple(sequences), layout, length)
    common = np.outer(abundance / abundance.sum(), list(ISOMIRS.values())).ravel() * (1 - sequencer.tail)
    shares = np.append(common, np.full(len(TAIL_LENGTHS), sequencer.tail / len(TAIL_LENGTHS)))
    qualities = simulated_qualities(length, rng) if sequencer.qualities is None else sequencer.qualities
    for done in range(0, reads, READS_PER_CHUNK):
        count = min(READS_PER_CHUNK, reads - done)
        molecules = max(1, round(count / sequencer.copies))
        kinds = rng.permutation(
            np.repeat(np.arange(len(shares)), rng.multinomial(molecules, shares / shares.sum()))
        )
        bases = templates[kinds]
        blanks = np.flatnonzero(bases == ord("N"))
        bases.ravel()[blanks] = BASES[rng.integers(4, size=len(blanks), dtype=np.uint8)]
        if molecules != count:
            copied = rng.permutation(
                np.append(np.arange(molecules), rng.integers(molecules, size=count - molecules))
            )
            bases, kinds = bases[copied], kinds[copied]
        errors = rng.integers(bases.size, size=rng.binomial(bases.size, sequencer.error_rate))
        right = np.searchsorted(BASES, bases.ravel()[errors])
        bases.ravel()[errors] = BASES[(right + rng.integers(1, 4, len(errors))) % 4]
        letters = qualities[rng.integers(len(qualities), size=count), :length]
        yield records(titles(done, count, rng), bases, letters, None if layout.adapter else sizes[kinds])


def titles(done: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """A tile and a y that rise with the read's number, and a random x, as on a flow cell."""
    tile, y = np.divmod(np.arange(done, done + count), 100_000)
    number = (1101 + tile) * 10**10 + rng.integers(1000, 30_000, count) * 10**5 + y
    lines = np.tile(np.frombuffer(TITLE, np.uint8), (count, 1))
    for place in reversed(TITLE_DIGITS):
        number, digit = np.divmod(number, 10)
        lines[:, place] += digit.astype(np.uint8)
    return lines


def records(
    titles: np.ndarray, bases: np.ndarray, qualities: np.ndarray, lengths: np.ndarray | None
) -> bytes:
    """With `lengths`, the reads are cut to them, as if trimmed."""
    if lengths is not None:
        wanted = np.arange(bases.shape[1]) < lengths[:, None]
        bases, qualities = bases * wanted, qualities * wanted
    plus, end = (
        np.broadcast_to(np.frombuffer(text, np.uint8), (len(bases), len(text))) for text in (b"\n+\n", b"\n")
    )
    text = np.hstack([titles, bases, plus, qualities, end]).tobytes()
    return text if lengths is None else text.replace(b"\0", b"")


def write_library(
    path: Path,
    sequences: Sequence[str],
    abundance: np.ndarray,
    reads: int,
    kit: str = "truseq",
    seed: int = 0,
    sequencer: Sequencer | None = None,
) -> None:
    """A gzipped FASTQ file, whose bytes depend only on the arguments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        for chunk in fastq_chunks(sequences, abundance, reads, kits()[kit], seed, sequencer or Sequencer()):
            stream.write(igzip.compress(chunk, mtime=0))
