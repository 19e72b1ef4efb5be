"""Trimming, against cutadapt and against cases that other tools get wrong."""

import random
import subprocess
import sys

import numpy as np
import pytest
from Bio.SeqIO.QualityIO import FastqGeneralIterator
from cutadapt.adapters import BackAdapter
from read_files import LET_7A, MIR_16, QIASEQ, TRUSEQ, counted, fastq, inserts, saved, simulated

from bloodmark.reads.blocks import pack
from bloodmark.reads.engine import collapse
from bloodmark.reads.files import FASTA
from bloodmark.reads.kits import Layout, kits
from bloodmark.reads.layout import FileStart
from bloodmark.reads.options import Trimming
from bloodmark.reads.qc import choose_unit
from bloodmark.reads.table import read_order, read_table, write_table
from bloodmark.reads.trimming import Trimmer

LOSSES = ("adapter_only", "too_short", "low_quality", "too_long")


def test_real_reads_are_trimmed_as_by_cutadapt(data, tmp_path):
    """Read by read, in order. No length filter hides a difference."""
    paths = sorted((data / "reads/kits").glob("*.gz"))
    assert len(paths) == 7
    for path in paths:
        table, qc = collapse([path], Trimming(min_length=1), tmp_path / "order")
        options = ["-a", qc["adapter"]] if qc["adapter"] else []
        command = [sys.executable, "-m", "cutadapt", "-q", "20", *options, "-o", tmp_path / "cut.fq", path]
        subprocess.run(command, check=True, capture_output=True)
        with (tmp_path / "cut.fq").open() as stream:
            cut = [
                read[qc["random_5p"] : max(len(read) - qc["random_3p"], 0)]
                for _, read, _ in FastqGeneralIterator(stream)
            ]
        rows = read_order(tmp_path / "order")
        ours = np.array(table.sequences())[rows if table.umis is None else table.sequence_of_row[rows]]
        theirs, artefacts = [], qc["clipped_dimers"] + qc["poly_g"]
        for read in filter(None, cut):
            # cutadapt keeps artefacts, which put the two lists out of step.
            own = ours[min(len(theirs), len(ours) - 1)]
            if artefacts and not (read.startswith(own) or own.startswith(read)):
                artefacts -= 1
            else:
                theirs.append(read)
        assert len(ours) == len(theirs), path.name
        assert np.mean(ours == theirs) >= 0.999, path.name


@pytest.mark.parametrize("kit", ["truseq", "qiaseq", "smarter", "ion_torrent"])
def test_damaged_adapters_are_found_as_by_cutadapt(kit):
    rng, adapter = random.Random(0), kits()[kit].adapter

    def bases(most):
        return "".join(rng.choices("ACGT", k=rng.randint(1, most)))

    def damaged():
        return "".join(
            rng.choices([base, "", base + bases(1), bases(1), "N"], [95, 1, 1, 2, 1])[0] for base in adapter
        )

    reads = [(bases(40) + damaged() + bases(60))[: rng.choice([36, 51, 101])] for _ in range(5000)]
    start = FileStart(FASTA, Layout(adapter), None, False)
    block = pack([read.encode() for read in reads], range(len(reads)))
    kept, _ = Trimmer(Trimming(min_length=0)).trim(block, start)
    matches = map(BackAdapter(adapter).match_to, reads)
    expected = [match.rstart if match else len(read) for match, read in zip(matches, reads, strict=True)]
    # A read's count is its number. Dimers whose adapter is too damaged for cutadapt are dropped.
    assert all(expected[i] > len(reads[i]) - 10 for i in {*range(len(reads))} - {*kept.counts.tolist()})
    assert np.mean(kept.lengths == np.array(expected)[kept.counts]) >= 0.99


def test_an_adapter_cut_short_by_the_read_is_removed(tmp_path):
    reads = [LET_7A + TRUSEQ[:size] for size in (14, 14, 14, 9, 3)]
    assert inserts(saved(tmp_path / "a.fq", fastq(reads)))[0] == {LET_7A: 5}


@pytest.mark.parametrize("read_through", ["", "AACTCCAGTCACATCACGATCTCGTATG"])
def test_random_ends_come_off_after_the_adapter(tmp_path, read_through):
    rng = random.Random(0)
    ends = [("".join(rng.choices("ACGT", k=4)), "".join(rng.choices("ACGT", k=4))) for _ in range(30)]
    reads = [f"{left}{LET_7A}{right}{TRUSEQ}{read_through}" for left, right in ends]
    table, qc = collapse([saved(tmp_path / "a.fq", fastq(reads * 2))], Trimming())
    assert counted(table, molecules=True) == {LET_7A: 60}, "random ends are no UMIs"
    assert not choose_unit({"a": qc}, "auto")[0]
    assert inserts(saved(tmp_path / "one.fq", fastq(reads[:1])), kit="nextflex_v3")[0] == {LET_7A: 1}


def test_each_loss_has_its_cause(tmp_path):
    text = fastq([LET_7A + TRUSEQ] * 5 + [TRUSEQ] * 4 + ["ACGTACGT" + TRUSEQ] * 3 + [LET_7A * 2 + TRUSEQ])
    text += fastq([MIR_16 + TRUSEQ] * 2, "#")
    found, qc = inserts(saved(tmp_path / "a.fq", text), max_length=26)
    assert found == {LET_7A: 5}
    assert [qc[name] for name in ("reads_in", "reads_kept", *LOSSES)] == [15, 5, 4, 3, 2, 1]
    assert qc["insert_lengths"][22] == 5
    assert qc["quality_profile"][0] == round((13 * 40 + 2 * 2) / 15, 2)


def test_adapter_left_over_is_measured(tmp_path):
    broken, clipped_dimer = MIR_16 + TRUSEQ[:12] + "AAAAAAAAA", TRUSEQ[3:] + "AACTCCAGTC"
    _, qc = inserts(saved(tmp_path / "a.fq", fastq([LET_7A + TRUSEQ] * 6 + [broken, clipped_dimer])))
    assert (qc["adapter_left"], qc["clipped_dimers"], qc["adapter_only"]) == (1 / 7, 1, 1)


def test_long_reads_are_kept_whole(tmp_path):
    rng = random.Random(0)
    reads = ["".join(rng.choices("ACGT", k=size)) for size in (150, 151, 300, 321, 5000, 250_000)]
    assert inserts(saved(tmp_path / "a.fq", fastq(reads)))[0] == dict.fromkeys(reads, 1)


@pytest.mark.parametrize("kit", ["truseq", "qiaseq"])
def test_a_library_of_dimers_leaves_an_empty_table(tmp_path, kit):
    path = saved(tmp_path / "a.fq", fastq([kits()[kit].adapter + "ACGTTGCATGCA"] * 10))
    table, qc = collapse([path], Trimming(), tmp_path / "order")
    write_table(table, tmp_path / "a.parquet")
    assert counted(read_table(tmp_path / "a.parquet")) == {}
    assert (qc["adapter_only"], qc["reads_kept"]) == (10, 0)
    assert "no read was left" in qc["notes"]


@pytest.mark.parametrize("letters", ["I", "IS", "?", "~"])
def test_uniform_and_very_high_qualities_are_phred_33(tmp_path, letters):
    text = b"".join(fastq([LET_7A + TRUSEQ] * 10, letter) for letter in letters)
    found, qc = inserts(saved(tmp_path / "a.fq", text))
    assert found == {LET_7A: 10 * len(letters)}
    assert (qc["phred_offset"], qc["sra_lite"]) == (33, letters == "?")


def test_phred_64_is_trimmed_like_phred_33(tmp_path):
    lines = simulated("truseq").split(b"\n")
    usual, usual_qc = inserts(saved(tmp_path / "33.fq", b"\n".join(lines)))
    lines[3::4] = [bytes(letter + 31 for letter in line) for line in lines[3::4]]
    found, qc = inserts(saved(tmp_path / "64.fq", b"\n".join(lines)))
    assert usual_qc["quality_trimmed"] > 0
    assert (found, qc) == (usual, usual_qc | {"phred_offset": 64})


def umi_reads(*umis, length=76):
    return fastq([(LET_7A + QIASEQ + umi + "AGATCGGAAGAGCACACGTCTGAAC")[:length] for umi in umis])


def test_each_umi_of_an_insert_counts_once_across_lanes(tmp_path):
    first = saved(tmp_path / "a.fq", umi_reads("ACGTACGTACGT", "ACGTACGTACGT", "TTTTGGGGCCCC"))
    table, qc = collapse([first], Trimming())
    assert (counted(table), counted(table, molecules=True)) == ({LET_7A: 3}, {LET_7A: 2})
    assert choose_unit({"a": qc}, "auto")[0]
    other = fastq([MIR_16 + QIASEQ + "ACGTACGTACGT"]) + umi_reads("TTTTGGGGCCCC", "AAAAAAAAAAAA")
    table, _ = collapse([first, saved(tmp_path / "b.fq", other)], Trimming())
    write_table(table, tmp_path / "a.parquet")
    assert counted(read_table(tmp_path / "a.parquet"), molecules=True) == {LET_7A: 3, MIR_16: 1}


def test_planted_duplicates_count_once(tmp_path):
    text = simulated("qiaseq", 9000, copies=3, error_rate=0, tail=0)
    _, qc = inserts(saved(tmp_path / "a.fq", text), quality=0)
    assert qc["molecules"] == len(set(text.split(b"\n")[1::4])) == 3000


def test_one_library_without_whole_umis_makes_the_cohort_count_reads(tmp_path):
    umis = ("ACGTACGTACGT", "ACGTACGTACGT", "TTTTGGGGCCCC")
    qc = {str(n): inserts(saved(tmp_path / "a.fq", umi_reads(*umis, length=n)))[1] for n in (76, 50)}
    molecules, why = choose_unit(qc, "auto")
    assert not molecules
    assert "'50'" in why
    assert "'76'" not in why
