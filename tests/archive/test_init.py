import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import yaml
from archive_server import ERROR_PAGE, Reply

from bloodmark.archive.init import init_study
from bloodmark.archive.metadata import find_runs
from bloodmark.errors import InputError
from bloodmark.settings.archive import ArchiveSettings
from bloodmark.settings.columns import Columns
from bloodmark.study.sheet import check_assays, check_sources, read_sheet

# pysradb passes pandas an argument that pandas 3 deprecates.
pytestmark = pytest.mark.filterwarnings(
    "ignore:The copy keyword is deprecated:pandas.errors.Pandas4Warning:pysradb"
)


def initialise(archive, out, *accessions):
    init_study(list(accessions), out, archive.settings)
    with (out / "samples.tsv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def runs_of(archive, *accessions):
    return [run.accession for run in find_runs(list(accessions), archive.settings)]


def geo_record(accession, sra=None, samples=()):
    links = [{"relationtype": "SRA", "targetobject": sra}] if sra else []
    return {"accession": accession, "extrelations": links, "samples": [{"accession": one} for one in samples]}


@pytest.fixture
def recorded(archive, data):
    for name in (
        "pysradb/sra_test.xml",
        "pysradb/sra_test_ERS3331676.xml",
        "ffq/SRR6835844_altlinks_new.txt",
    ):
        for package in ElementTree.parse(data / "archive/metadata" / name).getroot():
            archive.add_package(package)
    return archive


def test_recorded_records_give_the_runs_that_pysradb_itself_recorded(recorded, data, tmp_path):
    with (data / "archive/metadata/pysradb/sra_test_verbosity_3.csv").open() as stream:
        expected = list(csv.DictReader(stream))
    rows = initialise(recorded, tmp_path, *{row["study_accession"] for row in expected})
    assert len(rows) == 92
    ours = {row["run"]: row for row in rows}
    for row in expected:
        run = ours[row["run_1_accession"]]
        assert run["experiment_accession"] == row["experiment_accession"]
        assert run["library_strategy"] == row["experiment_library_strategy"]
        assert row["sample_attributes_1_value"] in ("<NA>", *run.values())
    check_sources(read_sheet(tmp_path / "samples.tsv", Columns()))


def test_a_recorded_ena_submission_names_its_subject(recorded, tmp_path):
    (row,) = initialise(recorded, tmp_path, "prjeb31347")
    assert (row["sample"], row["run"], row["subject_id"]) == ("SAMEA5529601", "ERR4229796", "SB277889442")
    assert yaml.safe_load((tmp_path / "study.yaml").read_text())["columns"]["subject"] == "subject_id"


def test_a_recorded_study_filed_under_one_biosample_is_pointed_out(recorded, tmp_path, capsys):
    assert {row["sample"] for row in initialise(recorded, tmp_path, "SRP014427")} == {"SAMN01090422"}
    assert "several libraries will be added together for 'SAMN01090422'" in capsys.readouterr().out


def test_summary_and_config(archive, tmp_path, capsys):
    for number in range(12):
        said = {
            "Disease State": "MS" if number < 8 else "contrôle",
            "individual": f"P{number // 2}",
            "tissue": "blood",
        }
        archive.add_experiment([f"SRR{number}1", f"SRR{number}2"], said)
        archive.add_files(f"SRR{number}1", {"_1": b"x" * 100_000, "_2": b"y" * 900_000})
    initialise(archive, tmp_path, "PRJNA1")
    head, labels, subjects, size, _ = capsys.readouterr().out.split("\n\n")
    assert head == f"24 run(s) of 12 sample(s): {tmp_path / 'samples.tsv'}"
    assert "disease_state: 'MS' (8), 'contrôle' (4)" in labels
    assert "tissue" not in labels
    assert "individual: 6 values in 12 samples" in subjects
    assert "disease_state" not in subjects
    # Twelve first mates at ENA, and twelve .sra files of 1 MB.
    assert "13.2 MB" in size
    config = yaml.safe_load((tmp_path / "study.yaml").read_text())
    assert ArchiveSettings(**config["archive"]) == archive.settings
    sheet = read_sheet(
        tmp_path / config["samples"], Columns(**config["columns"] | {"label": "disease_state"})
    )
    assert [len(sample.runs) for sample in sheet.samples] == [2] * 12


def test_a_filled_sheet_is_not_overwritten(archive, tmp_path):
    (tmp_path / "samples.tsv").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        initialise(archive, tmp_path, "PRJNA1")
    assert (tmp_path / "samples.tsv").read_text() == "mine"


def test_attributes_stay_text_and_never_pass_for_reserved_columns(archive, tmp_path):
    said = {
        "label": "Cy3",
        "Run": "2",
        "biosample": "x",
        "Sex": "F",
        "sex": "female",
        "note": "=1+1\tand\nmore",
    }
    archive.add_experiment(["SRR1"], said | {"patient": "missing"})
    (row,) = initialise(archive, tmp_path, "SRR1")
    assert (row["label"], row["run"], row["biosample"], row["patient"]) == ("", "SRR1", "SAMN1", "")
    assert (row["submitted_label"], row["sex"], row["note"]) == ("Cy3", "F; female", "'=1+1 and more")


def test_two_assays_of_one_biosample_are_two_samples_of_one_subject(archive, tmp_path, capsys):
    archive.add_experiment(["SRR1"], biosample=7)
    archive.add_experiment(["SRR2"], biosample=7, strategy="RNA-Seq")
    assert [row["sample"] for row in initialise(archive, tmp_path, "SAMN7")] == [
        "SAMN7_miRNA-Seq",
        "SAMN7_RNA-Seq",
    ]
    assert yaml.safe_load((tmp_path / "study.yaml").read_text())["columns"]["subject"] == "biosample"
    assert "library_strategy: 'miRNA-Seq' (1), 'RNA-Seq' (1)" in capsys.readouterr().out


def test_an_error_page_from_ena_is_reported_and_spoils_nothing(archive, tmp_path, capsys):
    archive.add_experiment(["SRR1"])
    archive.faults["filereport"] = [Reply(ERROR_PAGE)] * 3
    assert len(initialise(archive, tmp_path, "PRJNA1")) == 1
    assert "ENA did not answer. Looking up SRR1" in capsys.readouterr().out


def test_single_and_paired_studies_get_the_same_columns(archive, tmp_path):
    archive.add_experiment(["SRR1"], project=1)
    archive.add_experiment(["SRR2"], project=2, layout="PAIRED")
    (single,), (paired,) = (initialise(archive, tmp_path / name, name) for name in ("SRP1", "SRP2"))
    assert list(single) == list(paired)
    assert (single["library_layout"], paired["library_layout"]) == ("SINGLE", "PAIRED")


@pytest.mark.parametrize("utility", ["esearch", "esummary", "efetch"])
@pytest.mark.parametrize(
    "fault",
    [
        Reply(b'{"error":"API rate limit exceeded"}', 429),
        Reply(b'{"error":"error forwarding request"}'),
        Reply(b'{"esearchresult":{"ERROR":"Search Backend failed"}}'),
        Reply(b"<EXPERIMENT_PACKAGE_SET><Error>Backend failed</Error></EXPERIMENT_PACKAGE_SET>"),
        Reply(ERROR_PAGE),
        lambda reply: replace(reply, cut_at=20),
    ],
)
def test_errors_from_ncbi_are_tried_again_then_name_the_accession(archive, utility, fault):
    archive.add_experiment(["SRR1"])
    archive.faults[utility] = [fault] * 5
    with pytest.raises(InputError, match="'PRJNA1' at NCBI"):
        runs_of(archive, "PRJNA1")
    assert runs_of(archive, "PRJNA1") == ["SRR1"]


@pytest.mark.parametrize(("count", "by_run"), [(501, False), (1001, False), (501, True)])
def test_long_lists_come_whole_though_page_two_fails(archive, count, by_run):
    runs = [f"SRR{number}" for number in range(count)]
    for run in runs:
        archive.add_experiment([run])
    for utility in ("esummary", "efetch"):
        archive.faults[utility] = [lambda reply: reply, Reply(ERROR_PAGE, 408)]
    assert sorted(runs_of(archive, *(runs if by_run else ["PRJNA1"]))) == sorted(runs)


@pytest.mark.parametrize(("key", "per_second"), [("", 3), ("synthetic", 10)])
def test_requests_keep_to_the_rate_limit(archive, waits, monkeypatch, key, per_second):
    monkeypatch.setenv("NCBI_API_KEY", key)
    archive.add_experiment(["SRR1"])
    runs_of(archive, "PRJNA1")
    assert waits == pytest.approx([0] + [1 / per_second] * 3)
    assert {query.get("api_key", "") for _, query in archive.requests} == {key}


def test_only_the_runs_asked_for_are_listed(archive):
    archive.add_experiment(["SRR1", "SRR2"])
    archive.add_experiment([])
    archive.add_experiment(["SRR3"], {"note": "reanalysed with PRJNA1"}, project=2)
    assert runs_of(archive, "SRR2") == ["SRR2"]
    assert runs_of(archive, "PRJNA1, srr1") == ["SRR1", "SRR2"]


def test_an_unresolved_series_does_not_vanish_from_a_batch(archive, data):
    summary = json.loads((data / "archive/metadata/ffq/GSE93374_summary.txt").read_text())["result"]
    archive.geo = {
        "GSE93374": [summary["200093374"]],
        "GSE2": [geo_record("GSE2"), geo_record("GSE3", "SRP096361")],
    }
    archive.add_experiment(["SRR1"], project="096361")
    assert runs_of(archive, "GSE93374") == ["SRR1"]
    with pytest.raises(InputError, match=r"no public runs for 'GSE2', 'PRJNA9'\."):
        runs_of(archive, "GSE93374", "GSE2", "PRJNA9")


@pytest.mark.parametrize("study", [None, "SRP1"], ids=["SuperSeries", "SubSeries"])
def test_a_series_means_its_own_samples(archive, study):
    for run in ("SRR1", "SRR2", "SRR3"):
        archive.add_experiment([run])
    members = [geo_record("GSM1", "SRX1"), geo_record("GSM3", "SRX3")]
    archive.geo["GSE1"] = [geo_record("GSE1", study, ["GSM1", "GSM3"]), *members]
    assert runs_of(archive, "GSE1") == ["SRR1", "SRR3"]


def test_what_is_no_accession_is_not_searched_for(archive):
    with pytest.raises(InputError, match="'BLOOD' is not an accession"):
        runs_of(archive, "blood")
    assert not archive.requests


def test_a_huge_project_is_refused_at_once(archive):
    found = {"esearchresult": {"count": "900000", "querykey": "1", "webenv": "1"}}
    archive.faults["esearch"] = [Reply(json.dumps(found).encode())]
    with pytest.raises(InputError, match="900,000 records"):
        runs_of(archive, "PRJNA1")


@pytest.mark.parametrize(
    ("table", "label", "runs", "first"),
    [
        (
            "runtable/SraRunTable_PRJNA355875.csv",
            "genotype/variation",
            6,
            ("SAMN06094263", "SRR5068868", "wildtype"),
        ),
        (
            "runtable/SraRunTable_PRJNA355875.csv",
            "source_name",
            6,
            ("SAMN06094263", "SRR5068868", "Leaves, WT"),
        ),
        (
            "runtable/SraRunTable_PRJNA357712.csv",
            "transduced_with",
            12,
            ("SAMN06159663", "SRR5116485", "control vector"),
        ),
        ("ena/filereport_PRJEB3365.tsv", "study_alias", 492, ("SAMEA1573535", "ERR187488", "E-GEUV-2")),
        (
            "ena/filereport_PRJNA201039.tsv",
            "scientific_name",
            70,
            ("SAMN02116280", "SRR837439", "Homo sapiens"),
        ),
    ],
)
def test_the_archives_own_tables_work_as_sheets(data, table, label, runs, first):
    sheet = read_sheet(data / "archive/metadata" / table, Columns(label=label))
    check_sources(sheet)
    check_assays(sheet)
    assert sum(len(sample.runs) for sample in sheet.samples) == runs
    sample = sheet.samples[0]
    assert (sample.id, sample.runs[0], sample.fields["label"]) == first


def test_two_assays_in_a_run_selector_table_are_not_added_up(tmp_path):
    (tmp_path / "SraRunTable.csv").write_text(
        "Run,Assay Type,BioSample\nSRR1,miRNA-Seq,SAMN7\nSRR2,RNA-Seq,SAMN7\n"
    )
    with pytest.raises(InputError, match="'SAMN7' differ in Assay Type"):
        check_assays(read_sheet(tmp_path / "SraRunTable.csv", Columns()))
