"""Sequences grouped into molecules, and k-mers' importance handed back to the sequences that carry them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from scipy.sparse import csr_array

from bloodmark.biomarkers.naming import name_sequences
from bloodmark.dataset import Dataset
from bloodmark.matrices import per_million
from bloodmark.reads.kits import kits
from bloodmark.small_rnas.matching import Matcher

WORD = 8
MAX_WORDS_LOST = 2 * WORD
MIN_WORDS_SHARED = 0.4  # what a substitution in the middle of a miRNA leaves
ADAPTER_MATCH, ADAPTER_START = 12, 8
NEARLY_AS_IMPORTANT = 0.7


def words(sequence: str, size: int) -> list[str]:
    return list(dict.fromkeys(sequence[start : start + size] for start in range(len(sequence) - size + 1)))


def cluster(sequences: Sequence[str]) -> list[str]:
    """For each sequence, the earlier one of which it is a variant, or itself. Give the most abundant first."""
    holders: defaultdict[str, list[str]] = defaultdict(list)
    leaders = []
    for sequence in sequences:
        own = words(sequence, WORD)
        shared = Counter(leader for word in own for leader in holders.get(word, ()))
        leader, count = (shared.most_common(1) or [(sequence, 0)])[0]
        if count < max(MIN_WORDS_SHARED * len(own), len(own) - MAX_WORDS_LOST):
            leader = sequence
            for word in own:
                holders[word].append(sequence)
        leaders.append(leader)
    return leaders


def adapter_matches(sequences: Sequence[str]) -> list[str]:
    """The known adapter, if any, that each sequence holds: 12 bases of either strand, or its first 8 or more at the end.

    A k-mer of 8 to 11 bases matches if it lies wholly in an adapter.
    """
    adapters = list(dict.fromkeys(kit.adapter for kit in kits().values()))
    strands = [(adapter, strand) for adapter in adapters for strand in (adapter, reverse_complement(adapter))]

    def matches(sequence: str) -> Iterator[str]:
        own = words(sequence, min(ADAPTER_MATCH, len(sequence))) if len(sequence) >= ADAPTER_START else []
        yield from (adapter for adapter, strand in strands if any(word in strand for word in own))
        ends = [sequence[-size:] for size in range(ADAPTER_START, min(ADAPTER_MATCH, len(sequence)))]
        yield from (adapter for adapter in adapters if adapter.startswith(tuple(ends)))

    return [next(matches(sequence), "") for sequence in sequences]


def describe_sequences(counts: Dataset, matcher: Matcher) -> pd.DataFrame:
    """A row for each of the catalogue's sequences. Those of one `molecule` are its isomiRs and misreadings."""
    table = pd.DataFrame(
        {"feature": counts.features, "mean_cpm": per_million(counts) @ counts.values / len(counts)}
    )
    table = (
        table.join(name_sequences(counts.features.tolist(), matcher)).fillna({"type": "candidate"}).fillna("")
    )
    unnamed = table[table["name"] == ""].sort_values("mean_cpm", ascending=False, kind="stable")
    table["molecule"] = table["name"]
    table.loc[unnamed.index, "molecule"] = cluster(unnamed["feature"].tolist())
    return table


def with_candidates(named: Dataset, counts: Dataset, sequences: pd.DataFrame) -> Dataset:
    """The named molecules, then the unnamed ones, summed from the columns of `counts` that `sequences` describes."""
    unnamed = sequences.loc[sequences["name"] == "", "molecule"]
    codes, leaders = pd.factorize(unnamed)
    shape = (len(counts.features), len(leaders))
    summing = csr_array((np.ones(len(codes), np.float32), (unnamed.index, codes)), shape)
    values = np.hstack([named.values, counts.values @ summing])
    return replace(named, values=values, features=np.array([*named.features, *leaders], str), notes={})


def carriers(features: Sequence[str], sequences: pd.DataFrame, k: int | None) -> csr_array:
    """Features x sequences: where a sequence holds a k-mer, its molecule's share of that k-mer's count.

    Without `k`, the features are whole sequences.
    """
    row_of = {feature: row for row, feature in enumerate(features)}
    pairs = [
        (row_of[word], column)
        for column, sequence in enumerate(sequences["feature"].tolist())
        for word in (words(sequence, k) if k else [sequence])
        if word in row_of
    ]
    rows, columns = np.array(pairs, dtype=int).reshape(-1, 2).T
    reads = pd.Series(sequences["mean_cpm"].to_numpy(dtype=float)[columns] + 1e-9)
    molecules = pd.factorize(sequences["molecule"])[0][columns]
    shares = reads.groupby([rows, molecules]).transform("sum") / reads.groupby(rows).transform("sum")
    return csr_array((shares.to_numpy(), (rows, columns)), shape=(len(features), len(sequences)))


def representatives(sequences: pd.DataFrame) -> pd.DataFrame:
    """Of each molecule, the commonest sequence that has nearly the highest `importance`.

    Summing a molecule's sequences instead would favour abundant ones, which have hundreds of misread copies.
    """
    highest = sequences.groupby("molecule")["importance"].transform("max")
    close = sequences[(highest > 0) & (sequences["importance"] >= NEARLY_AS_IMPORTANT * highest)]
    return close.sort_values("mean_cpm", ascending=False, kind="stable").drop_duplicates("molecule")
