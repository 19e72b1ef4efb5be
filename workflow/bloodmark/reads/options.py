"""All that one sample's collapsed table, and its row of the matrix, depend on."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Trimming:
    """`ReadSettings` explains each field."""

    kit: str = ""
    adapter: str = ""
    random_5p: int | None = None
    random_3p: int | None = None
    umi_length: int | None = None
    quality: int = 20
    min_length: int = 15
    max_length: int | None = None
    first: float | None = None


@dataclass(frozen=True)
class Counting:
    features: str = "kmers"
    k: int = 9
    max_features: int = 4**9
    molecules: bool = False


def first_reads(first: float, count_all: Callable[[], float]) -> int:
    """`reads.first` as a number of reads. All are counted only if it is a fraction."""
    return int(first) if first >= 1 else max(1, round(first * count_all()))
