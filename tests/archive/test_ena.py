import csv

import pytest
from archive_server import ERROR_PAGE, Reply

from bloodmark.archive.ena import locate
from bloodmark.archive.steps import locate_runs
from bloodmark.errors import InputError


def test_recorded_reports(archive, data):
    recorded = [
        (data / "archive/metadata/ffq" / name).read_bytes() for name in ("fastqs.txt", "fastqs_empty.txt")
    ]
    archive.faults["filereport"] = [Reply(body) for body in recorded]
    paired, without_fastq = locate(["SRR8426358", "SRR6835844"], archive.settings)
    assert paired.ena.path == "vol1/fastq/SRR842/008/SRR8426358/SRR8426358_1.fastq.gz"
    assert (paired.ena.md5, paired.ena.size) == ("be7e88cf6f6fd90f1b1170f1cb367123", 5507959060)
    assert without_fastq.ena is None


def test_a_recorded_study_of_492_runs_takes_four_paced_requests(archive, data, waits):
    with (data / "archive/metadata/ena/filereport_PRJEB3365.tsv").open() as stream:
        # The recording did not ask for sizes.
        archive.ena = {
            row["run_accession"]: row | {"fastq_bytes": "1"} for row in csv.DictReader(stream, delimiter="\t")
        }
    found = locate(archive.ena, archive.settings)
    assert [at.ena.md5 for at in found] == [row["fastq_md5"] for row in archive.ena.values()]
    assert len(found) == 492
    assert len(archive.requests) == 4
    assert min(waits[1:]) >= 1 / 50


@pytest.mark.parametrize(
    ("suffixes", "chosen"), [([""], ""), (["_1"], "_1"), (["_2", "_1"], "_1"), (["", "_1", "_2"], "_1")]
)
def test_the_file_is_chosen_by_its_suffix(archive, suffixes, chosen):
    archive.add_files("SRR1", {suffix: b"x" * place for place, suffix in enumerate(suffixes, 1)})
    (found,) = locate(["SRR1"], archive.settings)
    assert found.ena.path.endswith(f"/SRR1{chosen}.fastq.gz")
    assert found.ena.size == suffixes.index(chosen) + 1


def test_runs_that_ena_cannot_vouch_for_go_to_ncbi_and_spare_the_others(archive, tmp_path):
    archive.add_files("SRR1", {"": b"x"})
    archive.add_files("SRR2", {})
    archive.add_files("SRR3", {"": b"x", "_1": b"y", "_2": b"z"}, fastq_md5=f"{'a' * 32};{'b' * 32}")
    runs = ["SRR1", "SRR2", "SRR3", "SRR4"]
    assert [at.run for at in locate(runs, archive.settings) if at.ena] == ["SRR1"]
    with pytest.raises(InputError, match=r"'SRR2', 'SRR3', 'SRR4'.*sra-toolkit"):
        locate_runs([tmp_path / f"{run}.json" for run in runs], archive.settings, has_sra_tools=False)


def test_a_bad_request_is_tried_again_only_if_it_reports_a_timeout(archive):
    archive.add_files("SRR1", {"": b"x"})
    archive.faults["filereport"] = [Reply(b"<ERROR>Error reading from backend. Status: Timeout</ERROR>", 400)]
    assert locate(["SRR1"], archive.settings)[0].ena
    archive.faults["filereport"] = [Reply(b"<ERROR>Invalid id</ERROR>", 400)]
    with pytest.raises(InputError, match="400"):
        locate(["SRR1"], archive.settings)


@pytest.mark.parametrize("fault", [Reply(ERROR_PAGE), Reply(ERROR_PAGE, 500), Reply(status=429)])
def test_an_error_is_not_taken_for_a_run_without_files(archive, fault):
    archive.add_files("SRR1", {"": b"x"})
    archive.faults["filereport"] = [fault] * 5
    with pytest.raises(InputError, match="SRR1 at ENA"):
        locate(["SRR1"], archive.settings)
    assert locate(["SRR1"], archive.settings)[0].ena
