"""Finding each file's layout, and holding a declared one against the reads."""

import random

import pytest
from read_files import CATALOGUE, LET_7A, QIASEQ, TRUSEQ, fastq, inserts, saved, simulated

from bloodmark.errors import InputError
from bloodmark.reads.kits import Layout, check_kit, kits
from bloodmark.reads.layout import inspect_file
from bloodmark.reads.options import Trimming

REAL = {
    "nextflex_SRR8144939": "nextflex_v3",
    "nebnext_SRR5087327": "nebnext",
    "truseq_mirqc_SRR950876": "truseq",
    "truseq_mirtrace1": "truseq",
    "qiaseq_umi_mirtrace": "qiaseq",
    "illumina_v1_SRR317146": "illumina_v1",
    "pretrimmed_SRR3472275": "none",
}
UNLISTED = "CTGACGGTTACAGCTAGGCTA"


def layout_of(path, **trimming):
    return inspect_file(path, Trimming(**trimming)).layout


@pytest.mark.parametrize(("name", "kit"), REAL.items())
def test_real_files_show_their_kits(data, name, kit):
    path = data / f"reads/kits/{name}.fastq.gz"
    assert layout_of(path) == layout_of(path, kit=kit) == kits()[kit]


@pytest.mark.parametrize("length", [36, 51, 101])
@pytest.mark.parametrize("kit", [kit for kit in kits() if kit != "cats"])
def test_every_listed_layout_is_found(tmp_path, kit, length):
    length += 16 * (kit == "dplex")  # its UMI takes up cycles
    found = layout_of(saved(tmp_path / "a.fq", simulated(kit, read_length=length)))
    assert found == kits()[kit]


def test_a_short_tail_of_as_is_told_from_the_adapter_after_it(tmp_path):
    reads = [f"GGG{sequence}AAAAAAAAGATCGGAAGAGCACACGTCTG"[:51] for sequence in CATALOGUE.sequences]
    assert layout_of(saved(tmp_path / "a.fq", fastq(reads))) == kits()["cats"]


@pytest.mark.parametrize("random_ends", [0, 4])
@pytest.mark.parametrize("length", [51, 101])
def test_an_unlisted_adapter_is_worked_out(tmp_path, length, random_ends):
    """The longer reads run on into NEBNext's adapter and then into As."""
    layout = Layout(UNLISTED, random_ends, random_ends)
    start = inspect_file(saved(tmp_path / "a.fq", simulated(layout, read_length=length)), Trimming())
    assert start.layout == layout
    assert "no known kit" in start.note


@pytest.mark.parametrize("kit", ["truseq", "nextflex_v3", "qiaseq"])
def test_the_layout_is_found_behind_dimers_and_failed_reads(tmp_path, kit):
    rng, layout = random.Random(0), kits()[kit]
    ends = layout.random_5p + layout.random_3p
    dimers = [
        "".join(rng.choices("ACGT", k=ends)) + layout.adapter + "".join(rng.choices("ACGT", k=12))
        for _ in range(9000)
    ]
    text = (
        fastq(["N" * 51] * 20_000, "#")
        + fastq([dimer.ljust(51, "A") for dimer in dimers])
        + simulated(kit, 1000)
    )
    _, qc = inserts(saved(tmp_path / "a.fq", text))
    assert qc["layout"] == str(layout)
    assert (qc["low_quality"], qc["adapter_only"]) == pytest.approx((20_000, 9000), abs=30)


def test_trimmed_reads_that_keep_their_random_ends(tmp_path):
    path = saved(tmp_path / "a.fq", simulated(Layout("", 4, 4)))
    assert layout_of(path) == layout_of(path, kit="nextflex_v3") == Layout("", 4, 4)


def test_a_declared_adapter_may_have_been_removed(data):
    start = inspect_file(data / "reads/kits/pretrimmed_SRR3472275.fastq.gz", Trimming(kit="truseq"))
    assert start.layout == Layout()
    assert "removed already" in start.note


def test_amplicons_have_no_adapter(data):
    paths = sorted((data / "reads/miseq_sop_16s").glob("*.gz"))[:4]
    assert [layout_of(path) for path in paths] == [Layout()] * 4


@pytest.mark.parametrize(("adapter", "size"), [(TRUSEQ, 22), ("", 50)])
def test_unlike_reads_have_no_random_ends(tmp_path, adapter, size):
    rng = random.Random(0)
    reads = ["".join(rng.choices("ACGT", [4, 1, 1, 4], k=size)) + adapter for _ in range(20_000)]
    assert layout_of(saved(tmp_path / "a.fq", fastq(reads))) == Layout(adapter)


def test_tailed_rnas_do_not_lengthen_a_random_end(tmp_path):
    rng = random.Random(0)
    reads = [
        "".join([*rng.choices("ACGT", k=4), LET_7A, *rng.choices("ACGT", k=5), TRUSEQ]) for _ in range(200)
    ]
    assert layout_of(saved(tmp_path / "a.fq", fastq(reads))) == kits()["nextflex_v3"]


def test_the_start_of_a_sorted_file_is_no_extra_base(tmp_path):
    rng = random.Random(0)
    reads = sorted("A" + "".join(rng.choices("ACGT", k=21)) + TRUSEQ for _ in range(100))
    assert layout_of(saved(tmp_path / "a.fq", fastq(reads))) == kits()["truseq"]
    rng.shuffle(reads)
    assert layout_of(saved(tmp_path / "a.fq", fastq(reads))) == kits()["realseq"]


@pytest.mark.parametrize(
    ("true", "declared"),
    [
        ("nextflex_v4", "NEXTflex v3"),
        ("nextflex_v3", "TruSeq"),
        ("nebnext", "truseq"),
        ("qiaseq", "nebnext"),
        ("truseq", "none"),
        ("truseq", UNLISTED),
    ],
)
def test_a_kit_that_the_reads_contradict_is_refused(tmp_path, true, declared):
    path = saved(tmp_path / "a.fq", simulated(true))
    with pytest.raises(InputError, match=rf"a\.fq: .* was declared, but the reads show .*'{true}'"):
        layout_of(path, kit=declared)


def test_stated_numbers_come_before_those_found(tmp_path):
    path = saved(tmp_path / "a.fq", simulated("nextflex_v3"))
    assert layout_of(path, random_5p=0, random_3p=2) == Layout(TRUSEQ, 0, 2)


def test_a_tiny_file_says_what_it_could_not_show(tmp_path):
    found, qc = inserts(saved(tmp_path / "a.fq", fastq([LET_7A + TRUSEQ])))
    assert found == {LET_7A: 1}
    assert "name the kit" in qc["notes"]


def test_umis_that_were_cut_out_are_not_expected(tmp_path):
    path = saved(tmp_path / "a.fq", simulated(Layout(QIASEQ), read_length=76))
    assert layout_of(path) == Layout(QIASEQ)


@pytest.mark.parametrize(
    ("written", "kit"),
    [
        ("NEXTFLEX Small RNA-Seq Kit v3", "nextflex_v3"),
        ("NEXTflex v4", "nextflex_v4"),
        ("QIAseq miRNA", "qiaseq"),
        ("Illumina", "truseq"),
        ("Illumina v1.5", "illumina_v1.5"),
        ("TriLink CleanTag", "cleantag"),
        ("TailorMix miRNA v2", "tailormix"),
        ("Illumina miRNA Prep", "illumina_mirna"),
        ("BGI", "bgi"),
        ("MGIEasy Small RNA", "bgi"),
        ("Diagenode D-Plex", "dplex"),
        ("already trimmed", "none"),
        ("uggaauucucgg", "TGGAATTCTCGG"),
        ("NA", ""),
    ],
)
def test_kits_as_people_write_them(written, kit):
    assert check_kit(written) == kit


def test_an_unknown_kit_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'Acme' is not known\. Choose from 'truseq'"):
        check_kit("Acme")
