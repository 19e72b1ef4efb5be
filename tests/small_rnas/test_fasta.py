import gzip

import pytest
from archive_server import ERROR_PAGE, Archive
from Bio import SeqIO

from bloodmark.biomarkers.mirbase import fetch_mirbase
from bloodmark.errors import InputError
from bloodmark.small_rnas import fasta
from bloodmark.small_rnas.fasta import check_reference, read_fasta

FASTA = b">let-7a MIMAT1 Homo sapiens\nUGAGGUAGUAGGUUGUAUAGUU\n>other\nACGTN\n"
RECORDS = [(["let-7a", "MIMAT1", "Homo", "sapiens"], "TGAGGTAGTAGGTTGTATAGTT"), (["other"], "ACGTN")]


def test_mirbase_is_read_as_biopython_reads_it(data):
    path = data / "reference/mirbase/hsa_mature.fa"
    with path.open() as stream:
        theirs = [
            (record.description.split(), str(record.seq.back_transcribe()))
            for record in SeqIO.parse(stream, "fasta")
        ]
    assert read_fasta(path) == theirs


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(FASTA),
        b"\xef\xbb\xbf" + FASTA.replace(b"\n", b"\r\n"),
        FASTA.replace(b"\n", b"\r").rstrip(),
        b"; a note\n\n" + FASTA.replace(b"UGAGGUAGUA", b"ugagg uagua\n").replace(b">", b"> "),
    ],
)
def test_other_ways_of_saving_give_the_same(tmp_path, saved):
    (tmp_path / "reference").write_bytes(saved)
    assert read_fasta(tmp_path / "reference") == RECORDS


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"", "holds no sequence"),
        (b"@read\nACGT\n+\nIIII\n", "line 1: the first record"),
        (b">a\nACGT\n>protein\nMKLE\n", "line 4: 'L' is not a base"),
        (b">\nACGT\n", "line 1: the record has no name"),
        (FASTA.decode().encode("utf-16"), "not UTF-8"),
        (gzip.compress(FASTA)[:-12], "cut short"),
    ],
)
def test_the_wrong_file_is_explained(tmp_path, saved, message):
    (tmp_path / "reference").write_bytes(saved)
    with pytest.raises(InputError, match=message):
        check_reference(tmp_path / "reference")


@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_a_genome_is_refused(tmp_path, monkeypatch, save):
    monkeypatch.setattr(fasta, "MAX_BYTES", 1000)
    (tmp_path / "genome").write_bytes(save(b">chr1\n" + b"ACGT\n" * 1000))
    with pytest.raises(InputError, match="not a genome"):
        check_reference(tmp_path / "genome")


def test_mirbase_is_fetched_and_an_error_page_is_not_taken_for_it(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Archive() as server:
        server.files |= {"mature.fa": FASTA, "page.fa": ERROR_PAGE, "words.fa": b"Not found"}
        fetch_mirbase(tmp_path / "mature.fa", f"{server.url}/mature.fa", server.settings)
        assert read_fasta(tmp_path / "mature.fa") == RECORDS
        for name, cause in (("page.fa", "a web page"), ("words.fa", "does not start with '>'")):
            with pytest.raises(InputError, match=cause):
                fetch_mirbase(tmp_path / name, f"{server.url}/{name}", server.settings)


def test_mirbase_s_html_gives_the_plain_file_s_records(data, tmp_path):
    plain = data / "reference/mirbase/hsa_mature.fa"
    wrapped = plain.read_text().replace(">", "&gt;").replace("\n", "<br>")
    (tmp_path / "mature.fa").write_text(f"<p>{wrapped}</p>")
    assert read_fasta(tmp_path / "mature.fa") == read_fasta(plain)
