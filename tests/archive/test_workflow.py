"""The fetch rules, run as a user runs them, against the loopback archive."""

import re
import shutil
from dataclasses import replace

import pytest
import yaml
from archive_server import ERROR_PAGE, INSERTS, Archive, Reply, simulated_fastq
from helpers import QUICK, bloodmark, jobs_of, read_tsv, snakemake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("archive")]
SAMPLES = 10
REFERENCE = "".join(f">hsa-simulated-{n}\n{insert.replace('T', 'U')}\n" for n, insert in enumerate(INSERTS))
EARLIER_RULES = """
rule locate_runs:
    output: expand("downloads/locations/{run}.json", run=["SRR1", "SRR2"])
    shell: "touch {output}"

rule download_run:
    input: location=ancient("downloads/locations/{run}.json")
    output: fastq="downloads/{run}.fastq.gz"
    params: settings="earlier"
    shell: "echo {params.settings} > {output}"
"""


def run_study(folder, *options, **how):
    quick = (*QUICK, "--models", "logistic", "--set", "reads.k=5")
    return bloodmark(
        "run", "--config", folder / "study.yaml", "--out", folder / "out", *quick, *options, **how
    )


def planned_jobs(folder, *options):
    return jobs_of(run_study(folder, *options, "--", "--dry-run"))


@pytest.fixture(scope="module")
def served():
    """A project whose first sample has two runs, its second only SRA Lite qualities, and its third two mates."""
    with Archive() as archive:
        for number in range(1, SAMPLES + 1):
            ill = number % 2 == 0
            runs = [f"SRR{number}", *(["SRR100"] if number == 1 else [])]
            archive.add_experiment(runs, {"Disease State": "MS" if ill else "control"})
            for run in runs:
                reads = simulated_fastq(run, marker=ill, quality="?" if number == 2 else None)
                archive.add_files(run, {"_1": reads, "_2": b"never read"} if number == 3 else {"": reads})
        archive.files["mature.fa"] = REFERENCE.encode()
        yield archive


@pytest.fixture(scope="module")
def project(served, tmp_path_factory):
    """From an accession to a report, with a fault at each step."""
    folder = tmp_path_factory.mktemp("project")
    served.faults["esearch"] = [Reply(status=429)] * 2
    bloodmark("init", "PRJNA1", "--out", folder, *served.options)
    config = yaml.safe_load((folder / "study.yaml").read_text())
    config["columns"]["label"] = "disease_state"
    config["annotation"] = {"mirbase": True, "mirbase_url": f"{served.url}/mature.fa"}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    served.faults["filereport"] = [Reply(ERROR_PAGE)]
    for name in ("SRR4.fastq.gz", "mature.fa"):
        served.faults[name] = [lambda reply: replace(reply, cut_at=len(reply.body) // 2)]
    served.faults["SRR5.fastq.gz"] = [lambda reply: replace(reply, body=reply.body[::-1])]
    run_study(folder, "--cores", 2)
    return folder


@pytest.fixture
def sheet(project):
    """The project's sheet, put back afterwards with its time."""
    shutil.copy2(project / "samples.tsv", project / "saved.tsv")
    yield project / "samples.tsv"
    (project / "saved.tsv").replace(project / "samples.tsv")


def test_from_an_accession_to_a_report(project):
    qc = read_tsv(project / "out/qc.tsv").set_index("sample")
    assert qc["reads_in"].to_dict() == {f"SAMN{n}": 800 if n == 1 else 400 for n in range(1, SAMPLES + 1)}
    assert list(qc.index[qc["sra_lite"]]) == ["SAMN2"]
    assert read_tsv(project / "out/metrics.tsv").set_index("metric").loc["auroc", "value"] > 0.9
    assert "SRA Lite" in (project / "out/report.html").read_text()


def test_only_sound_first_mates_were_kept(project, served):
    assert not any(served.faults.values())
    kept = {path.name: path.read_bytes() for path in project.glob("out/downloads/SRR*")}
    assert kept == {
        name.replace("_1", ""): body
        for name, body in served.files.items()
        if re.match(r"SRR\d+(_1)?\.", name)
    }


def test_the_downloaded_reference_names_the_biomarkers(project):
    assert (project / "out/downloads/mirbase_mature.fa").read_text() == REFERENCE
    assert re.search("hsa-simulated-[0-4]$", read_tsv(project / "out/biomarkers.tsv")["name"][0])


def test_new_accessions_are_predicted(project, archive, tmp_path):
    for run, ill in (("SRR301", True), ("SRR302", False)):
        archive.add_files(run, {"": simulated_fastq(run, marker=ill)})
    (tmp_path / "new.csv").write_text("Run\nSRR301\nSRR302\n")
    places = ("--samples", tmp_path / "new.csv", "--out", tmp_path / "new.tsv")
    bloodmark("predict", project / "out/models/main/logistic", *places, *archive.options)
    predicted = read_tsv(tmp_path / "new.tsv").set_index("sample")["predicted"]
    assert predicted.to_dict() == {"SRR301": "MS", "SRR302": "control"}


def test_a_corrected_label_repeats_no_lookup_download_or_trimming(project, sheet):
    sheet.write_text(sheet.read_text().replace("SRR2\t\tMS", "SRR2\t\tcontrol"))
    jobs = planned_jobs(project, "--set", "archive.timeout=5")
    assert "cross_validate" in jobs
    assert not jobs.keys() & {"locate_runs", "download_run", "fetch_mirbase", "collapse_reads"}


def test_an_added_sample_is_the_only_one_fetched_and_trimmed(project, sheet):
    sheet.write_text(sheet.read_text() + "new\tSRR200\t\tMS\n")
    jobs = planned_jobs(project)
    assert (jobs["locate_runs"], jobs["download_run"], jobs["collapse_reads"]) == (1, 1, 1)


def test_a_new_trimming_setting_is_noticed_beside_a_new_sample(project, sheet):
    sheet.write_text(sheet.read_text() + "new\tSRR200\t\tMS\n")
    jobs = planned_jobs(project, "--set", "reads.min_length=17")
    assert (jobs["download_run"], jobs["collapse_reads"]) == (1, SAMPLES + 1)


def write_study(archive, folder, rows, **settings):
    (folder / "samples.tsv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    changed = archive.settings.model_dump(exclude_defaults=True) | settings
    (folder / "study.yaml").write_text(yaml.safe_dump({"samples": "samples.tsv", "archive": changed}))


def test_prefixes_are_deleted_in_turn_and_never_pass_for_whole_runs(archive, tmp_path):
    on_disk = []

    def look(reply):
        on_disk.append(len(list(tmp_path.glob("out/downloads/**/*.fastq.gz"))))
        return reply

    for run in ("SRR1", "SRR2"):
        archive.add_files(run, {"": simulated_fastq(run)}, read_count="400")
        archive.faults[f"{run}.fastq.gz"] = [look]
    write_study(archive, tmp_path, [("run",), ("SRR1",), ("SRR2",)], keep_downloads=False)
    run_study(tmp_path, "--until", "features", "--set", "reads.first=0.5", "--cores", 1)
    assert list(read_tsv(tmp_path / "out/qc.tsv")["reads_in"]) == [200, 200]
    assert on_disk == [0, 0]
    assert not list(tmp_path.glob("out/downloads/**/*.fastq.gz"))
    jobs = planned_jobs(tmp_path, "--until", "features")
    assert jobs["download_run"] == 2
    assert "locate_runs" not in jobs
    write_study(archive, tmp_path, [("run",), ("SRR1",), ("SRR2",), ("SRR3",)], keep_downloads=False)
    jobs = planned_jobs(tmp_path, "--until", "features", "--set", "reads.first=0.5")
    assert (jobs["download_run"], jobs["collapse_reads"]) == (1, 1)


def test_what_an_earlier_release_downloaded_is_not_fetched_again(archive, tmp_path):
    """The earlier release is played by rules of the same names and outputs, with other commands and params."""
    write_study(archive, tmp_path, [("run",), ("SRR1",), ("SRR2",)])
    (tmp_path / "earlier.smk").write_text(EARLIER_RULES)
    wanted = [f"downloads/{run}.fastq.gz" for run in ("SRR1", "SRR2")]
    snakemake(*wanted, "--snakefile", "earlier.smk", "--directory", "out", "--cores", 1, cwd=tmp_path)
    jobs = planned_jobs(tmp_path, "--until", "features")
    assert jobs["collapse_reads"] == 2
    assert not jobs.keys() & {"locate_runs", "download_run"}


def test_on_a_cluster_downloads_need_no_submission(archive, tmp_path):
    archive.add_files("SRR1", {"": simulated_fastq(1)})
    write_study(archive, tmp_path, [("run",), ("SRR1",)])
    refusing = ("--profile", "cluster", "--cluster-generic-submit-cmd", "false", "--retries", 0)
    assert run_study(tmp_path, "--until", "features", "--", *refusing, check=False).returncode
    assert (tmp_path / "out/downloads/SRR1.fastq.gz").exists()
    assert not (tmp_path / "out/qc.tsv").exists()


def test_a_local_sra_file_is_read(archive, sra_tools, data, tmp_path):
    write_study(archive, tmp_path, [("sample", "reads"), ("a", data / "archive/sra_files/ERR3487613.sra")])
    run_study(tmp_path, "--until", "features")
    assert list(read_tsv(tmp_path / "out/qc.tsv")["reads_in"]) == [10]


def test_a_failed_download_ends_the_run_with_its_name(archive, tmp_path):
    archive.add_files("SRR1", {"": simulated_fastq(1)}, fastq_md5="0" * 32)
    write_study(archive, tmp_path, [("run",), ("SRR1",)])
    result = run_study(tmp_path, "--until", "features", check=False)
    assert result.returncode
    assert re.search(r"Error: Run SRR1: .*MD5", result.stderr)
    assert not list(tmp_path.glob("out/downloads/SRR1*"))
