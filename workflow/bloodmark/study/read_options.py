"""The settings of the reads stage as plain values, so that a sample's job need not import pydantic."""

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
