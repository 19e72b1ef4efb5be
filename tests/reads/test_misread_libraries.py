"""Libraries that are easily misread without an error, each with its right values."""

import gzip
import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from in_process import split, validate
from read_files import LET_7A, MIR_16, QIASEQ, TRUSEQ, fastq, inserts, saved, simulated

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.features.steps import count_kmers
from bloodmark.reads.engine import collapse
from bloodmark.reads.kits import Layout
from bloodmark.reads.mirnas import known_mirnas
from bloodmark.reads.options import Trimming
from bloodmark.reads.steps import collapse_reads
from bloodmark.report.libraries import warnings
from bloodmark.settings.columns import Columns
from bloodmark.study.sheet import read_sheet

MIRNAS = [row.tobytes().rstrip(b"\0").decode() for row in known_mirnas()[1][::40]]


@pytest.fixture
def faults(data):
    return data.parent / "faults"


def bases(rng, size):
    return "".join(rng.choices("ACGT", k=size))


def library(reads, before=0, after=0, adapter=TRUSEQ, seed=0):
    rng = random.Random(seed)
    rnas = rng.choices(MIRNAS, k=reads)
    return [(bases(rng, before) + rna + bases(rng, after) + adapter + "AACTCCAGTC")[:51] for rna in rnas]


@pytest.mark.parametrize("kit", ["", "nextflex_v3"])
@pytest.mark.parametrize("sample", ["01", "02", "04"])
def test_serum_loses_its_random_ends(faults, sample, kit):
    _, qc = inserts(faults / f"serum_random_ends/sample{sample}.fastq.gz", kit=kit)
    assert (qc["random_5p"], qc["random_3p"], qc["doubts"]) == (4, 4, "")


@pytest.mark.parametrize("sample", ["01", "04"])
def test_pcr_copies_do_not_hide_random_ends_where_no_mirna_is_known(faults, tmp_path, sample):
    lines = (
        gzip.decompress((faults / f"serum_random_ends/sample{sample}.fastq.gz").read_bytes())
        .decode()
        .split("\n")
    )
    halves = (read.partition(TRUSEQ[:8]) for read in lines[1::4])
    reads = [insert.translate(str.maketrans("AC", "CA")) + probe + rest for insert, probe, rest in halves]
    _, qc = inserts(saved(tmp_path / "a.fq", fastq(reads)))
    assert (qc["random_5p"], qc["random_3p"], qc["layout_from"]) == (4, 4, "reads alike")


def test_serum_refuses_a_kit_without_random_ends(faults):
    with pytest.raises(InputError, match="'nextflex_v3'"):
        inserts(faults / "serum_random_ends/sample01.fastq.gz", kit="truseq")


@pytest.mark.parametrize(
    ("file", "ends", "sequences", "let_7a"),
    [
        ("dplex_umi_polya/S1", (16, 0), 120, 187),
        ("dplex_umi_polya/S2", (16, 0), 120, 183),
        ("umi_then_5p_adapter/S1", (32, 0), 119, 190),  # one of the 120 was never drawn
        ("umi_then_5p_adapter/S2", (32, 0), 120, 190),
        ("umi_and_barcode_3p/S1", (0, 14), 120, 178),
        ("umi_and_barcode_3p/S2", (0, 14), 120, 189),
    ],
)
def test_umis_barcodes_and_fixed_bases_are_cut(faults, file, ends, sequences, let_7a):
    found, qc = inserts(faults / f"{file}.fastq.gz")
    assert (qc["random_5p"], qc["random_3p"]) == ends
    assert (len(found), found[LET_7A], qc["layout_from"], qc["doubts"]) == (
        sequences,
        let_7a,
        "known miRNAs",
        "",
    )


@pytest.mark.parametrize(
    "name", ["bgi_one_length", "bgi_two_lengths", "two_kits_cat", "umi8_at_5p", "dplex_umi12"]
)
def test_rnas_that_no_reference_holds(faults, name):
    true = inserts(faults / "untrimmed/ok_truseq.fq.gz")[0]
    found, qc = inserts(faults / f"untrimmed/{name}.fq.gz")
    if name.startswith("dplex"):  # the tail takes an insert's last As, and AAAAAT too
        true = Counter({insert.rstrip("A"): count for insert, count in true.items()})
    assert ((true - found).total(), found.total(), qc["doubts"]) == (8 if "dplex" in name else 0, 4000, "")


def test_an_unlisted_adapter_at_two_read_lengths(tmp_path):
    layout = Layout("CTGACGGTTACAGCTAGGCTA")
    text = simulated(layout, 500, read_length=50) + simulated(layout, 500, read_length=75)
    assert inserts(saved(tmp_path / "a.fq", text))[1]["layout"] == str(layout)


@pytest.mark.parametrize(
    ("name", "cause", "loss"),
    [("polyG", "poly_g", "low_quality"), ("dimers", "clipped_dimers", "adapter_only")],
)
def test_artefacts_are_dropped_by_cause(faults, name, cause, loss):
    found, qc = inserts(faults / f"untrimmed/{name}_30pc.fq.gz")
    assert (found.total(), qc[cause], qc[loss]) == (2800, 1200, 1200)
    assert found <= inserts(faults / "untrimmed/ok_truseq.fq.gz")[0]


def test_primer_dimers_of_a_library_with_umis_are_dropped(tmp_path):
    primer = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC"
    reads = [LET_7A + QIASEQ + "ACGTTGCATGCA" + primer] * 9 + ["AGAAGATGCC" + primer]
    found, qc = inserts(saved(tmp_path / "a.fq", fastq(reads)))
    assert (found, qc["clipped_dimers"]) == ({LET_7A: 9}, 1)


@pytest.mark.parametrize("quality", [20, 0])
@pytest.mark.parametrize(("sample", "masked"), [("S1", 225), ("S2", 213)])
def test_masked_reads_have_no_adapter(faults, sample, masked, quality):
    found, qc = inserts(faults / f"bcl2fastq_masked/{sample}.fastq.gz", quality=quality)
    assert (qc["adapter"], qc["masked"], found.total()) == ("", masked, 2500 - masked)
    assert "N" not in "".join(found)


@pytest.mark.parametrize("name", ["hash", "space", "underscore", "mirdeep"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_counts_in_titles(faults, tmp_path, name, line_end):
    text = (faults / f"collapsed_fasta_titles/{name}.fa").read_bytes()
    found, _ = inserts(saved(tmp_path / "a.fa", text.replace(b"\n", line_end)))
    assert (found.total(), found[LET_7A]) == (50_000, 3855)


@pytest.mark.parametrize(
    ("title", "is_count"),
    [
        ("s1|{i}|count={skewed}|len={length}", True),
        ("tag{i}:{even}", True),
        ("S1_{i}", False),
        ("SRR1.{i} {i} length={length}", False),
        ("read{i} {length}", False),
        ("M1:7:1101:{i}:{even}", False),
    ],
)
def test_a_count_is_known_by_its_values(tmp_path, title, is_count):
    rng = random.Random(0)
    rows = [
        {
            "i": i,
            "skewed": 1 + 3000 // rng.randint(1, 100) ** 2,
            "even": rng.randint(1, 999),
            "length": len(rna),
        }
        for i, rna in enumerate(MIRNAS, 1)
    ]
    text = "".join(f">{title.format(**row)}\n{rna}\n" for row, rna in zip(rows, MIRNAS, strict=True))
    expected = [row["skewed" if "skewed" in title else "even"] if is_count else 1 for row in rows]
    assert list(inserts(saved(tmp_path / "a.fa", text.encode()))[0].values()) == expected


def records(title, reads):
    return [f"@{title.format(i)}\n{read}\n+\n{'I' * len(read)}\n".encode() for i, read in enumerate(reads, 1)]


@pytest.mark.parametrize(
    "titles",
    [("SRR1.{}.1", "SRR1.{}.2"), ("SRR1.{} length=43",) * 2, ("M1:7:FC:1:1101:5:{}",) * 2, ("r{}",) * 2],
)
def test_each_pair_counts_once(tmp_path, titles):
    opposite = MIR_16.translate(str.maketrans("ACGT", "TGCA"))[::-1] + "GATCGTCGGACTGTAGAACTC"
    first, second = records(titles[0], [MIR_16 + TRUSEQ] * 20), records(titles[1], [opposite] * 20)
    files = [saved(tmp_path / name, b"".join(mates)) for name, mates in (("a.fq", first), ("b.fq", second))]
    interleaved = saved(tmp_path / "both.fq", b"".join(map(bytes.__add__, first, second)))
    for given in (files, files[::-1], [interleaved]):
        found, qc = inserts(*given)
        assert found == {MIR_16: 20}
        assert "only the first mates" in qc["notes"]


@pytest.mark.parametrize("titles", [("r{}", "r{}"), ("SRR1.{}", "SRR2.{}"), ("lane.1.{}", "lane.2.{}")])
def test_lanes_are_no_mates(tmp_path, titles):
    files = [saved(tmp_path / f"{i}.fq", b"".join(records(titles[i], library(20, seed=i)))) for i in (0, 1)]
    assert inserts(*files)[0].total() == 40


@pytest.mark.parametrize("second", [(4, 4, TRUSEQ), (0, 0, "CTGACGGTTACAGCTAGGCTA")])
def test_a_layout_that_changes_deep_in_a_file(tmp_path, second):
    reads = library(40_000) + library(3000, *second)
    found, qc = inserts(saved(tmp_path / "a.fq", fastq(reads)))
    assert sum(found[rna] for rna in MIRNAS) >= len(reads) - 2
    assert "differ in layout" in qc["notes"]


@pytest.mark.parametrize("kit", ["", "nextflex_v3"])
def test_stretches_of_junk_change_no_layout(tmp_path, kit):
    rng = random.Random(0)
    junk = [bases(rng, 51) for _ in range(300)]
    _, qc = inserts(saved(tmp_path / "a.fq", fastq(junk + library(19_000, 4, 4) + junk)), kit=kit)
    assert (qc["layout"], qc["notes"]) == (str(Layout(TRUSEQ, 4, 4)), "")


def test_a_lane_of_few_reads_takes_its_samples_layout(tmp_path):
    few, many = (saved(tmp_path / f"{n}.fq", fastq(library(n, 4, 4))) for n in (2, 500))
    assert set(inserts(few, many)[0]) <= set(MIRNAS)


@pytest.mark.parametrize(
    ("other", "doubt"),
    [
        ((4, 4, TRUSEQ), "do not start"),
        ((0, 8, TRUSEQ), "do not end"),
        ((0, 0, QIASEQ), "hold an adapter"),
        ((0, 0, "CTGACGGTTACAGCTAGGCTA"), "hold an adapter"),
    ],
)
def test_two_layouts_shuffled_together_are_doubted(tmp_path, other, doubt):
    reads = library(900) + library(100, *other)
    random.Random(0).shuffle(reads)
    assert doubt in inserts(saved(tmp_path / "a.fq", fastq(reads)))[1]["doubts"]


@pytest.mark.parametrize(
    ("layout", "doubt"),
    [(Layout(TRUSEQ, 12), "unlike all others"), (Layout(TRUSEQ, 0, 4), "end with random")],
)
def test_stated_numbers_that_leave_added_bases_are_doubted(tmp_path, layout, doubt):
    path = saved(tmp_path / "a.fq", simulated(layout))
    assert doubt in inserts(path, random_5p=0, random_3p=0)[1]["doubts"]


def count_cohort(files):
    tables, measured = ([Path(f"{name}.{end}") for name in files] for end in ("parquet", "json"))
    for path, table, qc in zip(files.values(), tables, measured, strict=True):
        collapse_reads([path], Trimming(), table, qc, threads=1)
    outputs = map(Path, ("matrix", "qc.tsv", "qc.json"))
    count_kmers(tables, measured, list(files), {"features": "sequences"}, "reads", *outputs, threads=1)
    return Dataset.load(Path("matrix")), " ".join(
        warnings(pd.DataFrame(json.loads(Path("qc.json").read_text())))
    )


@pytest.mark.parametrize(("last", "ends"), [(4, 4), (0, 0)], ids=["one kit", "two kits"])
def test_a_library_too_small_to_show_its_layout_takes_that_of_a_cohort_that_agrees(tmp_path, last, ends):
    texts = {"few": library(2, 4, 4), "a": library(60, 4, 4), "b": library(60, last, last)}
    cohort = [saved(tmp_path / name, fastq(reads)) for name, reads in texts.items()]
    qc = collapse(cohort[:1], Trimming(), cohort=[*cohort, tmp_path / "absent"])[1]
    assert (qc["random_5p"], qc["random_3p"]) == (ends, ends)
    assert qc["layout_from"] == ("other libraries" if ends else "guess")


def test_a_guess_that_is_unlike_the_cohort_is_told_everywhere(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    texts = {
        "a": library(60, 4, 4),
        "b": library(60, 4, 4),
        "other_kit": library(60),
        "few": library(2, 4, 4),
    }
    _, report = count_cohort({name: saved(Path(name), fastq(reads)) for name, reads in texts.items()})
    console = capsys.readouterr().err
    assert "In 'few', the layout is unlike" in console and "In 'few', the layout is unlike" in report
    assert Path("qc.tsv").read_text().count("the layout is unlike") == 1


def test_poly_g_is_no_feature_and_a_nearly_empty_library_has_no_profile(faults, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet = faults / "poly_g/samples.tsv"
    matrix, report = count_cohort({s.id: s.reads[0] for s in read_sheet(sheet, Columns()).samples})
    assert not any(b"G" * 15 in feature for feature in matrix.features.astype("S").tolist())
    assert (matrix.totals == 0).tolist() == [False] * 19 + [True]
    assert "In 'S19', too few reads" in report
    assert "poly-G" in report
    with pytest.raises(InputError, match="reads of 'S19' are left"):
        split(matrix, tmp_path / "all", sheet=sheet)

    rest = replace(matrix, sheet=pd.read_csv(sheet, sep="\t")).take(range(19))
    run = validate(rest, tmp_path / "rest", ["auto"], validation={"repeats": 1})
    # Shuffled labels give these 19 samples an AUROC of 0.5 with a standard deviation of 0.16.
    assert run.scores()["auroc"] == pytest.approx(0.5, abs=2 * 0.16)


def test_an_nf_core_sheet_gives_each_samples_reads(faults):
    samples = read_sheet(faults / "nfcore_sheet/samplesheet.csv", Columns()).samples
    assert [inserts(*sample.reads)[1]["reads_in"] for sample in samples] == [600, 600]
