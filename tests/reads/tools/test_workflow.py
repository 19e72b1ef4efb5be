"""The engine's rules, run as a user runs them."""

import gzip
import html
import io
import os
import random
import re
import shlex
import shutil
import subprocess
import zipfile
from urllib.parse import unquote

import pandas as pd
import pytest
from archive_server import Archive, simulated_fastq
from Bio import SeqIO
from helpers import QUICK, bloodmark, jobs_of, read_tsv, snakemake
from read_files import LET_7A, TRUSEQ, counted, fastq, saved

from bloodmark.io.tsv import write_rows
from bloodmark.paths import ROOT, file_name
from bloodmark.reads.table import read_table
from bloodmark.reads.tools import programs

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("tools_engine")]
ODD = "a: $(b)/{c} é"


def run_study(folder, *options, **how):
    settings = ("reads.engine=tools", "reads.k=5", "analyses.main.fragments.size=0.3", "validation.folds=2")
    settings = [word for setting in settings for word in ("--set", setting)]
    places = ("--samples", folder / "samples.tsv", "--out", folder / "out")
    return bloodmark("run", *places, "--models", "logistic", *QUICK, *settings, *options, **how)


def make(folder, *targets, **how):
    """Make files of a study of the samples in `folder`, each named for its one file."""
    write_rows(
        ["sample", "reads"], [[path.stem, path] for path in folder.glob("*.f[aq]")], folder / "samples.tsv"
    )
    config = ("samples=samples.tsv", "out=out", "reads={engine: tools, kit: truseq}")
    return snakemake(
        *targets, "--snakefile", ROOT / "Snakefile", "--cores", 2, "--config", *config, cwd=folder, **how
    )


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Returns a function that puts a script on the PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    def write(name, script):
        saved(tmp_path / "bin" / name, f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)

    return write


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One sample has a file and a downloaded run. The others, FASTA and collapsed, need no FastQC."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "own.fq.gz").write_bytes(simulated_fastq(0))
    rows = [[ODD, "case", "own.fq.gz", ""], [ODD, "case", "", "SRR1"]]
    for number in range(1, 6):
        reads = gzip.decompress(simulated_fastq(number, marker=number % 2)).decode().split("\n")[1::4]
        count = "_x3" if number == 1 else ""
        (folder / f"{number}.fa").write_text("".join(f">r{i}{count}\n{r}\n" for i, r in enumerate(reads)))
        rows.append([f"s{number}", "control" if number % 2 else "case", f"{number}.fa", ""])
    write_rows(["sample", "label", "reads", "run"], rows, folder / "samples.tsv")
    with Archive() as archive:
        archive.add_files("SRR1", {"": simulated_fastq("SRR1")})
        options = archive.options
        run_study(folder, *options, "--cores", 2, env=os.environ | {"no_proxy": "127.0.0.1"})
    return folder, options


def test_every_read_reaches_the_table_and_one_block(study):
    out = study[0] / "out"
    qc = read_tsv(out / "qc.tsv")
    assert qc["reads_kept"].tolist() == qc["reads_in"].tolist() == [800, 1200, 400, 400, 400, 400]
    for sample, sizes in ((ODD, [267, 267, 266]), ("s1", [400, 400, 400])):
        blocks = [pd.read_parquet(out / f"work/blocks/{file_name(sample)}/3/{i}.parquet") for i in (1, 2, 3)]
        whole = pd.read_parquet(out / f"sequences/{file_name(sample)}.parquet").set_index("sequence")["count"]
        assert [block["count"].sum() for block in blocks] == sizes
        assert pd.concat(blocks).groupby("sequence")["count"].sum().to_dict() == whole.to_dict()
    assert not list(out.glob("work/**/*.fastq*"))
    composition = read_tsv(out / "counts/composition.tsv").groupby("sample", sort=False)["count"].sum()
    assert composition.tolist() == qc["reads_kept"].tolist()


def test_the_report_links_fastqcs_pages(study):
    out = study[0] / "out"
    links = re.findall(r'href="([^"]+_fastqc\.html)">([^<]+)', (out / "report.html").read_text())
    expected = [f"{ODD}, file {lane}, {when} trimming" for when in ("before", "after") for lane in (1, 2)]
    assert [html.unescape(text) for _, text in links] == expected
    assert all("FastQC Report" in (out / unquote(target)).read_text() for target, _ in links)


def test_outputs_hold_what_multiqc_looks_for(study):
    reports, names = study[0] / "out/tool_reports" / file_name(ODD), set()
    for path in reports.glob("*/*_fastqc.zip"):
        text = zipfile.Path(path, f"{path.stem}/fastqc_data.txt").read_text()
        names.add(re.search(r"^Filename\t(.+)", text, re.M)[1])
    assert len(names) == 4
    logs = [path.read_text() for path in reports.glob("trimmomatic/*.log")]
    assert len(logs) == 2
    assert all(
        re.search("(?s)TrimmomaticSE: Started with.*Input Reads: 400 Surviving: 400", log) for log in logs
    )


def test_a_new_fragment_size_trims_nothing_again(study):
    folder, options = study
    plan = run_study(folder, *options, "--set", "analyses.main.fragments.size=0.5", "--", "--dry-run")
    rules = jobs_of(plan).keys()
    assert "seqkit" in rules
    assert not rules & {"download_run", "stage_reads", "trimmomatic", "fastqc_before", "convert_reads"}


def test_missing_tools_are_named_before_any_job(tmp_path):
    rows = [[number, ("case", "control")[number % 2], f"{number}.fq.gz"] for number in range(6)]
    for number, _, name in rows:
        (tmp_path / name).write_bytes(simulated_fastq(number))
    write_rows(["sample", "label", "reads"], rows, tmp_path / "samples.tsv")
    for program in ("bash", "which"):  # all that Snakemake needs
        (tmp_path / program).symlink_to(shutil.which(program))
    result = run_study(tmp_path, check=False, env=os.environ | {"PATH": str(tmp_path)})
    assert result.returncode and "apt install fastqc trimmomatic seqkit" in result.stderr
    assert not list(tmp_path.glob("out/logs/*/*.log")) and "rule " not in result.stderr


@pytest.mark.parametrize(("program", "status"), [("fastqc", 0), ("trimmomatic", 1)])
def test_a_tool_that_fails_is_named_last_whatever_its_status(tmp_path, stand_in, program, status):
    saved(tmp_path / "a.fq", fastq([LET_7A + TRUSEQ] * 5))
    stand_in(program, f"echo 'no room left' >&2; exit {status}")
    step = "before" if program == "fastqc" else program
    result = make(tmp_path, f"tool_reports/a/{step}", check=False)
    assert result.returncode
    assert f"{program} did not finish (no room left" in result.stderr.splitlines()[-2]


def test_biocondas_command_takes_the_mode_as_an_argument_and_may_leave_no_read(tmp_path, stand_in):
    program, *mode = programs.command("trimmomatic")
    stand_in(
        "trimmomatic", f'echo "$1" > "$0.mode"; shift; exec {shlex.join([shutil.which(program), *mode])} "$@"'
    )
    saved(tmp_path / "good.fq", fastq([LET_7A + TRUSEQ] * 5))
    saved(tmp_path / "poor.fq", fastq([LET_7A + TRUSEQ] * 5, "#"))
    make(tmp_path, "sequences/good.parquet", "work/blocks/poor/2")
    out = tmp_path / "out"
    assert (tmp_path / "bin/trimmomatic.mode").read_text() == "SE\n"
    assert counted(read_table(out / "sequences/good.parquet")) == {LET_7A: 5}
    assert [path.parts[-3] for path in out.glob("tool_reports/*/after/*.html")] == ["good"]
    assert [read_table(path).sequences() for path in out.glob("work/blocks/poor/2/[!.]*")] == [[], []]


def test_blocks_are_contiguous_and_those_of_seqkit_split(tmp_path):
    cases = [(11, 5), (10, 5), (3, 10), (1003, 1003)]
    rng = random.Random(0)
    sequences = {reads: ["".join(rng.choices("CGT", k=70)) for _ in range(reads)] for reads, _ in cases}
    for reads, inserts in sequences.items():
        (tmp_path / f"{reads}.fa").write_text("".join(f">r\n{insert}{TRUSEQ}\n" for insert in inserts))
    make(tmp_path, *(f"work/blocks/{reads}/{blocks}" for reads, blocks in cases))
    for reads, blocks in cases:
        folder = tmp_path / f"out/work/blocks/{reads}/{blocks}"
        assert len(list(folder.glob("[!.]*"))) == blocks
        ours = [read_table(folder / f"{block + 1}.parquet").sequences() for block in range(blocks)]
        assert [sequence for block in ours for sequence in block] == sequences[reads]
        if reads < 1000:
            split, whole = tmp_path / f"split{reads}", tmp_path / f"out/work/inserts/{reads}.fasta.gz"
            fasta = saved(tmp_path / "whole.fasta", gzip.decompress(whole.read_bytes()))
            subprocess.run(["seqkit", "split", "--quiet", "-p", str(blocks), "-O", split, fasta], check=True)
            parts = (SeqIO.parse(io.StringIO(part.read_text()), "fasta") for part in sorted(split.iterdir()))
            theirs = [[str(read.seq) for read in part] for part in parts]
            assert [block for block in ours if block] == theirs
