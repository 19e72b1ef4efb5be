import subprocess
from collections import Counter

import numpy as np
import pytest
from helpers import require
from hypothesis import given
from hypothesis import strategies as st
from read_files import LET_7A, MIR_16, counted, fastq, saved

from bloodmark.errors import InputError
from bloodmark.reads.engine import collapse
from bloodmark.reads.fragments import block_edges, compact, cut
from bloodmark.reads.kits import kits
from bloodmark.reads.options import Trimming
from bloodmark.reads.table import CollapsedTable, read_order, read_table, write_table


def blocks_of(paths, kit, blocks, folder):
    """Each block as a later job reads it."""
    table, _ = collapse(paths, Trimming(kit=kit), folder / "order.u32")
    for block in cut(table, read_order(folder / "order.u32"), blocks, range(1, blocks + 1), "s", 1):
        write_table(compact(block), folder / "block.parquet")
        yield read_table(folder / "block.parquet")


def table_of(counts):
    offsets = np.cumsum([0, *map(len, counts)], dtype=np.int32)
    return CollapsedTable(
        np.frombuffer("".join(counts).encode(), np.uint8), offsets, np.array([*counts.values()])
    )


@pytest.mark.parametrize(
    ("reads", "blocks"), [(11, 5), (1, 3), (2, 10), (9, 10), (10, 10), (11, 10), (81, 10), (100, 3), (997, 2)]
)
def test_blocks_are_those_of_seqkit(tmp_path, reads, blocks):
    require("seqkit")
    rng = np.random.default_rng(reads)
    pool = ["".join(rng.choice(list("ACGT"), 22)) for _ in range(reads // 2 + 1)]
    inserts = rng.choice(pool, reads).tolist()
    # Reads that trimming drops must not count towards a block, and lanes follow one another.
    raw = [insert + kits()["truseq"].adapter for kept in inserts for insert in (kept, "ACGTAC")]
    parts = raw[: reads // 3 * 2], raw[reads // 3 * 2 :]
    lanes = [saved(tmp_path / f"{lane}.fastq", fastq(part, "F")) for lane, part in enumerate(parts) if part]
    trimmed = saved(tmp_path / "trimmed.fastq", fastq(inserts, "F"))
    subprocess.run(
        ["seqkit", "split", "--quiet", "-p", str(blocks), "-O", tmp_path / "parts", trimmed], check=True
    )
    theirs = [Counter(part.read_text().split()[1::4]) for part in sorted((tmp_path / "parts").iterdir())]
    ours = [counted(block) for block in blocks_of(lanes, "truseq", blocks, tmp_path)]
    assert ours == theirs + [Counter()] * (blocks - len(theirs))


def test_a_molecule_counts_once_in_each_block_that_holds_it(tmp_path):
    one, other = "ACGTACGTACGT", "TTTTCCCCGGGG"
    tagged = [(LET_7A, one), (LET_7A, one), (LET_7A, other), (LET_7A, one), (MIR_16, one), (MIR_16, one)]
    reads = [f"{insert}{kits()['qiaseq'].adapter}{umi}AGATCGGAAGAGC" for insert, umi in tagged]
    blocks = list(blocks_of([saved(tmp_path / "s.fastq", fastq(reads, "F"))], "qiaseq", 2, tmp_path))
    assert [counted(block) for block in blocks] == [{LET_7A: 3}, {LET_7A: 1, MIR_16: 2}]
    assert [counted(block, molecules=True) for block in blocks] == [{LET_7A: 2}, {LET_7A: 1, MIR_16: 1}]


@given(
    st.dictionaries(st.text("ACGT", min_size=1, max_size=6), st.integers(1, 10**6), min_size=1),
    st.integers(1, 12),
)
def test_random_blocks_share_out_every_read_however_the_file_is_sorted(counts, blocks):
    def drawn(table, wanted):
        return [counted(compact(block)) for block in cut(table_of(table), None, blocks, wanted, "s", 1)]

    parts = drawn(counts, range(1, blocks + 1))
    assert sum(parts, Counter()) == counts
    assert [part.total() for part in parts] == np.diff(block_edges(sum(counts.values()), blocks)).tolist()
    assert drawn(dict(reversed(counts.items())), [1]) == parts[:1]


def test_random_blocks_are_fair_and_differ_by_sample_and_seed():
    table = table_of({LET_7A: 90_000, MIR_16: 10_000})
    draws = [next(cut(table, None, 10, [7], *key)).counts[1] for key in (("a", 1), ("b", 1), ("a", 2))]
    assert len(set(draws)) == 3
    assert all(900 < draw < 1100 for draw in draws)


def test_impossibly_many_collapsed_reads_are_refused():
    with pytest.raises(InputError, match="Sample 's' has 2,000,000,000 collapsed reads"):
        next(cut(table_of({LET_7A: 2 * 10**9}), None, 5, [1], "s", 1))
