"""Files as they are saved give the same reads, and bad ones a message."""

import gzip
import io
import zipfile
from collections import Counter

import pytest
from Bio.SeqIO.QualityIO import FastqGeneralIterator
from read_files import LET_7A, MIR_16, TRUSEQ, fastq, inserts, saved, simulated
from xopen import xopen

from bloodmark.errors import InputError
from bloodmark.reads import collapser, prefix
from bloodmark.reads.files import open_reads

# More than a block, so that a record lies across the edge.
TEXT = simulated("truseq", 15_000)
LINES = TEXT.split(b"\n")[:-1]


def parsed(path):
    return [read for block in open_reads(path).blocks() for read in block.sequences()]


def test_the_specifications_valid_files_parse_as_in_biopython(data):
    paths = list((data / "formats/fastq/valid").iterdir())
    assert len(paths) == 37
    for path in paths:
        with path.open() as stream:
            expected = [
                read.upper().replace("U", "T").replace(".", "N")
                for _, read, _ in FastqGeneralIterator(stream)
            ]
        assert parsed(path) == expected, path.name
        assert inserts(path)[1]["reads_in"] == len(expected)


def test_the_specifications_invalid_files_are_refused(data):
    paths = list((data / "formats/fastq/invalid").iterdir())
    assert len(paths) == 22
    for path in paths:
        with pytest.raises(InputError, match=rf"{path.name}, FASTQ record \d+: "):
            inserts(path)


def compressed(text, form):
    buffer = io.BytesIO()
    if form == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("a.fq", text)
    else:
        with xopen(buffer, "wb", format=form, threads=0, compresslevel=1) as stream:
            stream.write(text)
    return buffer.getvalue()


def rewritten(line_number, change, start=0):
    lines = LINES.copy()
    lines[start + line_number :: 4] = map(change, lines[start + line_number :: 4])
    return b"\n".join(lines) + b"\n"


def with_repeated_titles():
    lines = LINES.copy()
    lines[2::4] = [b"+" + title[1:] for title in lines[::4]]
    return b"\n".join(lines) + b"\n"


FORMS = {
    **{
        f"a.fq.{form}": lambda form=form: compressed(TEXT, form) for form in ("gz", "bz2", "xz", "zst", "zip")
    },
    "members.gz": lambda: b"".join(
        compressed(TEXT[i : i + 65_280], "gz") for i in range(0, len(TEXT) + 65_280, 65_280)
    ),
    "gzip_named_plain.fq": lambda: compressed(TEXT, "gz"),
    "crlf.fq": lambda: TEXT.replace(b"\n", b"\r\n"),
    "bom.fq": lambda: b"\xef\xbb\xbf" + TEXT,
    "no_last_newline.fq": lambda: TEXT[:-1],
    "blank_lines.fq": lambda: b"\n" + rewritten(3, lambda line: line + b"\n", start=40_000) + b"\n\n",
    "lower_rna.fq": lambda: rewritten(1, lambda line: line.lower().replace(b"t", b"u")),
    "wrapped.fq": lambda: rewritten(1, lambda line: line[:30] + b"\n" + line[30:], start=40_000),
    "titled.fq": with_repeated_titles,
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return inserts(saved(tmp_path_factory.mktemp("plain") / "a.fq", TEXT))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", FORMS)
def test_each_way_of_saving_gives_the_same_result(tmp_path, plain, name, threads):
    assert plain[1]["reads_in"] == 15_000
    assert inserts(saved(tmp_path / name, FORMS[name]()), threads=threads) == plain


@pytest.mark.parametrize("form", ["gz", "bz2", "xz", "zst", "zip"])
@pytest.mark.parametrize("lost", [4, 1000])
def test_a_file_cut_short_is_refused(tmp_path, form, lost):
    path = saved(tmp_path / f"a.fq.{form}", compressed(TEXT[: TEXT.index(b"@SIM", 200_000)], form)[:-lost])
    with pytest.raises(InputError, match=rf"a\.fq\.{form} is damaged or cut short"):
        inserts(path, threads=2)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (lambda: b"", "is empty"),
        (lambda: gzip.compress(b""), "is empty"),
        (lambda: gzip.compress(gzip.compress(fastq([LET_7A]))), "compressed twice"),
        (lambda: gzip.compress(b"BAM\x01\0\0"), "samtools fastq"),
        (lambda: b"<html><body>Not found</body></html>", "holds no reads"),
        (lambda: fastq([LET_7A]).decode().encode("utf-16"), "UTF-8"),
        (lambda: fastq(["T0123012301230123"]), "record 1: .*colour-space"),
        (lambda: TEXT[:-10], "record 15,000: lengths of sequence and quality"),
        (
            lambda: rewritten(1, lambda line: line[:9] + b"!" + line[10:], start=40_000),
            "record 10,001: .*no base",
        ),
        (lambda: compressed(TEXT, "gz")[:-8] + bytes(8), "damaged"),
        (lambda: fastq([LET_7A, "A" * 250_001]), "record 2: .*limit of 250,000 bases"),
        (lambda: b">a\nACGT\n>b\n" + b"A" * 800_000, "record 2: .*limit of 250,000 bases"),
        (lambda: b">a\nMKWVTFISLLFLFSSAYS\n", "record 1: .*not a sequence of bases"),
        (lambda: b">a_x3\nACGT\n>b\nACGT\n", "record 2: .*has no count"),
        (lambda: b"sequence,count\nACGT,3\nACGG,2.5\n", "row 3: the count '2.5'"),
        (lambda: b"sequence,count\nACGT,n/a\nACGG,2\n", "row 2: the count 'n/a'"),
        (lambda: b"sequence,s1,s2\nACGT,3,4\n", "several columns of numbers: 's1', 's2'"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, contents, message):
    with pytest.raises(InputError, match=f"bad file.*{message}"):
        inserts(saved(tmp_path / "bad file", contents()))


@pytest.mark.parametrize(
    "text",
    [
        f"sequence\tcount\n{LET_7A}\t1200\n{MIR_16}\t1\n",
        f"{LET_7A} 1200\n{MIR_16} 1\n",
        f"   1200 {LET_7A}\n      1 {MIR_16}\n",
        f"\ufeffLibrary 1\r\n\r\nlength;Reads;Seq\r\n22;1 200;{LET_7A}\r\n22;1;{MIR_16}\r\n",
        f'"seq","n"\n"1","{LET_7A}",1.2e+03\n"2","{MIR_16}",1\n"3","ACGTACGTACGTACGTAC",0\n',
        f"{LET_7A},1000\n{MIR_16.replace('T', 'u')},1\n{LET_7A},200\n",
        f">seq_0_x1200\n{LET_7A}\n>seq_1_x1\n{MIR_16}\n",
        f">1-1200\n{LET_7A}\n>2-1\n{MIR_16}\n",
        f">a;size=1200;\n{LET_7A}\n>b;size=1;\n{MIR_16}\n",
        f">a_x1200\n{LET_7A}{TRUSEQ}\n>b_x1\n{MIR_16}{TRUSEQ}\n",
        f">a\n{LET_7A[:10]}\n{LET_7A[10:]}\n" * 1200 + f">b\n{MIR_16}",
    ],
    ids=range(11),
)
def test_reads_without_qualities(tmp_path, text):
    assert inserts(saved(tmp_path / "a.txt", text.encode()))[0] == {LET_7A: 1200, MIR_16: 1}


def mate(number, read, count=20):
    return [f"@M1:{i} {number}:N:0:ACGT\n{read}\n+\n{'I' * len(read)}\n".encode() for i in range(count)]


def test_of_paired_reads_only_the_first_mates_count(tmp_path):
    first, second = mate(1, LET_7A + TRUSEQ), mate(2, MIR_16)
    files = [
        saved(tmp_path / name, b"".join(records)) for name, records in (("b.fq", second), ("a.fq", first))
    ]
    interleaved = saved(tmp_path / "both.fq", b"".join(map(bytes.__add__, first, second)))
    for found, qc in (inserts(*files), inserts(interleaved)):
        assert found == {LET_7A: 20}
        assert "only the first mates" in qc["notes"]


def test_lanes_add_up_each_by_its_own_layout(tmp_path):
    lanes = [saved(tmp_path / f"{kit}.fq", simulated(kit)) for kit in ("nebnext", "nextflex_v3")]
    found, qc = inserts(*lanes)
    assert found == sum((inserts(lane)[0] for lane in lanes), Counter())
    assert "differ in layout" in qc["notes"]


@pytest.mark.parametrize(("first", "reads"), [(7, 7), (9000, 9000), (10**9, 15_000), (0.2, 3000)])
def test_first_reads_only_the_start(tmp_path, first, reads):
    start = saved(tmp_path / "start.fq", b"\n".join(LINES[: 4 * reads]) + b"\n")
    found, qc = inserts(saved(tmp_path / "a.gz", compressed(TEXT, "gz")), first=first)
    assert (found, qc["reads_in"]) == (inserts(start, kit="truseq")[0], reads)


@pytest.mark.parametrize("form", ["gz", "zst"])
def test_a_fraction_of_a_large_file_is_estimated_and_the_rest_left_unread(tmp_path, monkeypatch, form):
    monkeypatch.setattr(prefix, "SAMPLED_BYTES", 400_000)
    path = saved(tmp_path / f"a.{form}", compressed(simulated("truseq", 60_000), form)[:-100])
    assert inserts(path, first=0.2)[1]["reads_in"] == pytest.approx(12_000, rel=0.1)


def test_collapsed_reads_have_no_first(tmp_path):
    with pytest.raises(InputError, match="no first ones"):
        inserts(saved(tmp_path / "a.tsv", f"{LET_7A}\t5\n".encode()), first=2)


def test_a_sample_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(collapser, "MAX_SEQUENCES", 100)
    with pytest.raises(InputError, match=r"a\.fq: a sample may hold 100 distinct .*reads\.first"):
        inserts(saved(tmp_path / "a.fq", TEXT))
