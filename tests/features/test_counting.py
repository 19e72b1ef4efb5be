"""Counts of k-mers and sequences, against plain Python."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from read_files import counted
from scipy.sparse import csr_array

from bloodmark.errors import InputError
from bloodmark.features.counting import count_features
from bloodmark.features.stacking import ROWS_TO_JUDGE, stack_rows
from bloodmark.reads.blocks import pack
from bloodmark.reads.collapser import Collapser
from bloodmark.reads.engine import collapse
from bloodmark.reads.options import Counting, Trimming
from bloodmark.settings.reads import ReadSettings

SEQUENCES = st.lists(
    st.sampled_from(["A", "C", "G", "T", "N", "R", "TTTTTTTTTT", "ACGGTCA"]), min_size=1, max_size=30
).map("".join)
LIBRARIES = st.dictionaries(SEQUENCES, st.sampled_from([1, 2, 7, 10**10]), max_size=20)


@pytest.fixture(autouse=True, scope="module")
def in_scratch(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("rows"))
        yield


def table_of(library):
    collapser = Collapser("a")
    collapser.add(pack([sequence.encode() for sequence in library], list(library.values())), np.zeros(0))
    return collapser.finish()


def naive_kmers(library, k):
    kmers = Counter()
    for sequence, count in library.items():
        for i in range(len(sequence) - k + 1):
            if set(sequence[i : i + k]) <= set("ACGT"):
                kmers[sequence[i : i + k]] += count
    return kmers


def rows_of(tables, counting):
    """Each table's counts by name as the matrix holds them, and its total."""
    parts, names, totals = stack_rows((count_features(t, counting) for t in tables), counting, len(tables))
    assert sorted(set(names)) == list(names)
    dense = csr_array(tuple(parts), shape=(len(tables), len(names))).toarray()
    named = [
        dict(zip(names[row > 0].astype(str).tolist(), row[row > 0].tolist(), strict=True)) for row in dense
    ]
    return named, totals.tolist()


@given(st.lists(LIBRARIES, min_size=1, max_size=3), st.integers(3, 31))
def test_kmers_equal_a_naive_count(libraries, k):
    expected = [naive_kmers(library, k) for library in libraries]
    assert rows_of(list(map(table_of, libraries)), Counting(k=k)) == (expected, [e.total() for e in expected])


@pytest.mark.parametrize("k", [3, 9, 11, 17, 31])
def test_kmers_of_real_reads_in_several_passes(data, monkeypatch, k):
    monkeypatch.setattr("bloodmark.features.counting.KMERS_PER_PASS", 5000)
    table, _ = collapse([data / "reads/kits/nextflex_SRR8144939.fastq.gz"], Trimming())
    assert rows_of([table], Counting(k=k))[0] == [naive_kmers(counted(table), k)]


@given(st.lists(LIBRARIES, min_size=1, max_size=3))
def test_sequences_as_features(libraries):
    assert rows_of(list(map(table_of, libraries)), Counting("sequences"))[0] == libraries


@given(LIBRARIES, st.sampled_from([4, 12, None]), st.integers(1, 8))
def test_the_most_abundant_are_kept_and_the_depth_counts_all(library, k, most):
    every = naive_kmers(library, k) if k else Counter(library)
    expected = {name: n for name, n in every.items() if sum(other >= n for other in every.values()) <= most}
    counting = Counting("kmers" if k else "sequences", k or 9, most)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bloodmark.features.counting.KMERS_PER_PASS", 40)
        assert rows_of([table_of(library)], counting) == ([expected], [every.total()])


def test_long_sequences_are_refused_as_features():
    with pytest.raises(InputError, match=r"601 bases.*reads\.max_length=600"):
        count_features(table_of({"A" * 601: 1}), Counting("sequences"))


def test_a_matrix_past_the_limit_is_refused_after_a_few_rows():
    row, seen = count_features(table_of({"ACGTTGCAAGGCTTAACC": 1}), Counting()), []
    rows = (seen.append(row) or row for _ in range(10**9))
    with pytest.raises(InputError, match=r"1,000,000,000 counts.*reads\.max_features"):
        stack_rows(rows, Counting(), 10**9)
    assert len(seen) == ROWS_TO_JUDGE


def test_fewer_sequences_than_kmers_are_kept_by_default():
    given = [{}, {"features": "sequences"}, {"features": "sequences", "max_features": 7}]
    assert [ReadSettings(**settings).max_features for settings in given] == [4**9, 50_000, 7]
