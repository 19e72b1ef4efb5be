"""The real tools on reads whose inserts are known, and beside the built-in engine."""

import gzip
import random
from dataclasses import replace

import pytest
from read_files import LET_7A, QIASEQ, TRUSEQ

from bloodmark.errors import InputError
from bloodmark.reads.engine import collapse
from bloodmark.reads.kits import kits
from bloodmark.reads.options import Trimming
from bloodmark.reads.tools.conversion import collapse_trimmed
from bloodmark.reads.tools.staging import read_plan
from bloodmark.reads.tools.trimmomatic import check_log
from compare_engines import compare, trim_with_tools

ONWARD = "AACTCCAGTCACATCACGATCTCGTATGCCGTCTTCTGCTTG"


def fastq(path, reads, letter="I"):
    """Each read is its bases, or its bases and qualities."""
    pairs = [(read, letter * len(read)) if isinstance(read, str) else read for read in reads]
    path.write_text("".join(f"@r{i}\n{bases}\n+\n{letters}\n" for i, (bases, letters) in enumerate(pairs)))
    return path


def random_bases(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def inserts(table):
    return dict(zip(table.sequences(), table.abundance(molecules=False).tolist(), strict=True))


@pytest.fixture
def by_tools(tmp_path):
    def run(*paths, **settings):
        trimming, folder = Trimming(**settings), tmp_path / "tools"
        trim_with_tools(list(paths), trimming, folder)
        return collapse_trimmed(folder, folder, trimming, folder / "inserts.fasta.gz")

    return run


@pytest.mark.slow
def test_the_engines_agree_on_every_kit(data):
    files = sorted((data / "reads/kits").glob("*.fastq.gz"))
    assert len(files) == 7
    for path in files:
        found = compare(path, Trimming(min_length=10))
        assert found["Correlation"] >= 0.99 and found["Differ"] <= 0.02, (path.name, found)


def test_a_file_of_two_kits_and_its_artefacts(by_tools, tmp_path):
    artefacts = ["G" * 50, ("N" * 35, "#" * 35), TRUSEQ[4:] + ONWARD]
    reads = artefacts + [LET_7A + TRUSEQ] * 200 + [LET_7A + kits()["nebnext"].adapter] * 200
    path = fastq(tmp_path / "a.fq", reads)
    table, qc = by_tools(path)
    assert inserts(table) == {LET_7A: 400}
    assert qc == collapse([path], Trimming())[1]


def test_short_and_faulty_adapters_are_clipped(by_tools, tmp_path):
    faulty = [TRUSEQ[:7] + middle + TRUSEQ[8:] for middle in ("", "A", TRUSEQ[7] * 2)]
    reads = [LET_7A + TRUSEQ[:shown] for shown in range(4, 22)] + [LET_7A + adapter for adapter in faulty]
    table, _ = by_tools(fastq(tmp_path / "a.fq", reads), kit="truseq")
    assert inserts(table) == {LET_7A: len(reads)}


@pytest.mark.parametrize(("letters", "offset"), [("I", 33), ("IS", 33), ("?", 33), ("h", 64)])
def test_qualities_that_trimmomatic_would_misjudge(by_tools, tmp_path, letters, offset):
    read = LET_7A + TRUSEQ[:14]
    table, qc = by_tools(fastq(tmp_path / "a.fq", [(read, (letters * 36)[:36])] * 30))
    assert (inserts(table), qc["phred_offset"]) == ({LET_7A: 30}, offset)


def test_random_ends_go_after_the_adapter_and_a_wrong_kit_is_refused(by_tools, tmp_path):
    rng = random.Random(1)
    reads = [random_bases(rng, 4) + LET_7A + random_bases(rng, 4) + TRUSEQ + ONWARD for _ in range(200)]
    assert inserts(by_tools(fastq(tmp_path / "v3.fq", reads))[0]) == {LET_7A: 200}
    with pytest.raises(InputError, match="'nextflex_v3' was declared"):
        by_tools(fastq(tmp_path / "v4.fq", [LET_7A + TRUSEQ] * 200), kit="nextflex_v3")


@pytest.mark.parametrize("kit", ["smarter", "cats"])
def test_poly_a_leaves_the_last_base(by_tools, tmp_path, kit):
    table, _ = by_tools(fastq(tmp_path / "a.fq", ["GGG" + LET_7A + "A" * 26] * 30), kit=kit)
    assert inserts(table) == {LET_7A: 30}


def test_umis_and_every_loss_are_as_the_built_in_engine_has_them(by_tools, tmp_path):
    umis = ["ACGTACGTACGT", "ACGTACGTACGT", "TTGCATGCATGC", "TTGCANGCATGC", "TTGCA"]
    lost = [QIASEQ + ONWARD, "GCTCG" + QIASEQ, "CG" * 20 + QIASEQ, "", ("CG" * 20, "#" * 40)]
    fading = (LET_7A + "CCCC", "I" * 22 + "####")
    path = fastq(tmp_path / "a.fq", [lost[0], *(LET_7A + QIASEQ + umi for umi in umis), fading, *lost])
    settings = {"kit": "qiaseq", "max_length": 30}
    table, qc = by_tools(path, **settings)
    expected, expected_qc = collapse([path], Trimming(**settings))
    assert qc == expected_qc
    assert [qc[fate] for fate in ("adapter_only", "too_short", "too_long", "low_quality")] == [2, 2, 1, 1]
    assert (table.umis.tolist(), table.counts.tolist()) == (expected.umis.tolist(), [3, 2, 1])
    assert table.abundance(molecules=True).tolist() == [5]


def test_lanes_of_every_form_and_layout_make_one_sample(by_tools, tmp_path):
    other = "TAGCTTATCAGACTGATGTTGA"
    wrapped = f"@r\xe9 @x\r\n{LET_7A.lower()}\r\n{TRUSEQ}\r\n+\r\n{'I' * 22}\r\n{'I' * 21}\r\n"
    (tmp_path / "a.gz").write_bytes(gzip.compress(wrapped.encode() + wrapped.replace("@r", "@s").encode()))
    (tmp_path / "b.fa").write_text("".join(f">r{i}\n{other}{kits()['nebnext'].adapter}\n" for i in range(3)))
    (tmp_path / "c.tsv").write_text(f"sequence\tcount\n{LET_7A.replace('T', 'U')}\t1000\nACGTA\t50\n")
    paths = [tmp_path / name for name in ("a.gz", "b.fa", "c.tsv")]
    table, qc = by_tools(*paths)
    assert inserts(table) == {LET_7A: 1002, other: 3}
    assert qc == collapse(paths, Trimming())[1]


@pytest.mark.parametrize(("first", "reads"), [(30, 30), (0.25, 25)])
def test_only_the_first_reads(by_tools, tmp_path, first, reads):
    path = fastq(tmp_path / "a.fq", [LET_7A + TRUSEQ] * 30 + ["CG" * 11 + TRUSEQ] * 70)
    table, qc = by_tools(path, first=first)
    assert (inserts(table), qc["reads_in"]) == ({LET_7A: reads}, reads)


def test_a_sample_of_which_nothing_is_left(by_tools, tmp_path):
    table, qc = by_tools(fastq(tmp_path / "a.fq", [LET_7A + TRUSEQ] * 5, letter="#"))
    assert (inserts(table), qc["low_quality"]) == ({}, 5)


def test_trimmomatic_has_failed_if_it_left_reads_unread_whatever_its_status(tmp_path):
    trim_with_tools([fastq(tmp_path / "a.fq", [LET_7A] * 5)], Trimming(), tmp_path / "tools")
    [lane], _ = read_plan(tmp_path / "tools")
    with pytest.raises(InputError, match="trimmomatic did not finish"):
        check_log(replace(lane, reads=6), tmp_path / "tools")
