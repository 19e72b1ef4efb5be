"""The engine's rules, run as a user runs them."""

import gzip
import html
import os
import re
import shutil
import zipfile
from urllib.parse import unquote

import pandas as pd
import pytest

from archive_server import Archive, simulated_fastq
from bloodmark.paths import file_name
from bloodmark.io.tsv import write_rows
from helpers import QUICK, bloodmark, read_tsv

pytestmark = pytest.mark.xdist_group("tools_engine")
ODD = "a: $(b)/{c} é"


def run_study(folder, *options, **how):
    settings = ("reads.engine=tools", "reads.k=5", "analyses.main.fragments.size=0.3", "validation.folds=2")
    settings = [word for setting in settings for word in ("--set", setting)]
    return bloodmark(
        *("run", "--samples", folder / "samples.tsv", "--out", folder / "out", "--models", "logistic"),
        *(*QUICK, *settings, *options),
        **how,
    )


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
        changed = archive.settings.model_dump(exclude_defaults=True)
        options = [word for key, value in changed.items() for word in ("--set", f"archive.{key}={value}")]
        run_study(folder, *options, "--cores", 2, env=os.environ | {"no_proxy": "127.0.0.1"})
    return folder, options


def test_every_read_reaches_the_table_and_one_block(study):
    out = study[0] / "out"
    qc = read_tsv(out / "qc.tsv")
    assert qc["reads_kept"].tolist() == qc["reads_in"].tolist() == [800, 1200, 400, 400, 400, 400]
    for sample, sizes in ((ODD, [267, 267, 266]), ("s1", [400, 400, 400])):
        blocks = [pd.read_parquet(out / f"work/blocks/{file_name(sample)}/3_{i}.parquet") for i in (1, 2, 3)]
        whole = pd.read_parquet(out / f"sequences/{file_name(sample)}.parquet").set_index("sequence")["count"]
        assert [block["count"].sum() for block in blocks] == sizes
        assert pd.concat(blocks).groupby("sequence")["count"].sum().to_dict() == whole.to_dict()
    assert not list(out.glob("work/**/*.fastq*"))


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
    rules = set(re.findall(r"^(\w+) +\d+$", plan.stdout + plan.stderr, re.M))
    assert "seqkit_2_blocks" in rules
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
