import gzip
import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from archive_server import ERROR_PAGE, Reply, simulated_fastq
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bloodmark.archive import prefix
from bloodmark.archive.download import chunks, download
from bloodmark.archive.steps import download_run, locate_runs
from bloodmark.errors import InputError

COMMANDS = {"download": "prefetch", "download_start": "fastq-dump"}
NAME = "SRR1.fastq.gz"
CONTENT = simulated_fastq(1, reads=3000)
LINES = gzip.decompress(CONTENT).splitlines(keepends=True)


def cut_in_half(reply):
    return replace(reply, cut_at=len(reply.body) // 2)


def flip_a_byte(reply):
    return replace(reply, body=reply.body[:-20] + bytes([reply.body[-20] ^ 1]) + reply.body[-19:])


FAULTS = {
    "cut": cut_in_half,
    "short with a matching length": lambda reply: replace(reply, body=reply.body[:100]),
    "corrupt": flip_a_byte,
    "too long": lambda reply: replace(reply, body=reply.body + b"more"),
    "range ignored": Reply(CONTENT),
    "declared as an encoding": lambda reply: replace(reply, headers={"Content-Encoding": "gzip"}),
    "error page": Reply(ERROR_PAGE, headers={"Content-Type": "text/html"}),
    "unmarked error page": Reply(ERROR_PAGE),
    "busy": Reply(status=503),
    "rate limit": Reply(status=429),
}


def fetch(archive, folder, first=None, **changes):
    chosen = archive.settings.model_copy(update=changes)
    locate_runs([folder / "SRR1.json"], chosen, has_sra_tools=False)
    download_run(folder / "SRR1.json", folder / NAME, chosen, first, COMMANDS, threads=1)
    return (folder / NAME).read_bytes()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(sorted(FAULTS)), max_size=6))
def test_any_run_of_faults_ends_in_the_true_file(archive, faults):
    archive.add_files("SRR1", {"": CONTENT})
    archive.faults[NAME] = [FAULTS[name] for name in faults]
    with tempfile.TemporaryDirectory() as folder:
        assert fetch(archive, Path(folder), attempts=7) == CONTENT


def test_a_cut_download_resumes_where_it_broke_off(archive, tmp_path):
    archive.add_files("SRR1", {"": CONTENT})
    archive.faults[NAME] = [cut_in_half]
    assert fetch(archive, tmp_path) == CONTENT
    assert [query["start"] for query in archive.asked(NAME)] == [0, len(CONTENT) // 2]


def test_a_later_command_resumes_what_an_earlier_one_left(archive, tmp_path):
    archive.add_files("SRR1", {"": CONTENT})
    archive.faults[NAME] = [cut_in_half, *[Reply(status=500)] * 2]
    with pytest.raises(InputError, match=r"Run SRR1: .* 500"):
        fetch(archive, tmp_path)
    assert not (tmp_path / NAME).exists()
    assert fetch(archive, tmp_path) == CONTENT
    assert archive.asked(NAME)[-1]["start"] == len(CONTENT) // 2


@pytest.mark.parametrize(
    ("served", "cause"),
    [(flip_a_byte(Reply(CONTENT)).body, "MD5"), (CONTENT[:999], "shorter"), (None, "404")],
    ids=["corrupt", "short", "absent"],
)
def test_a_file_that_stays_wrong_is_never_used(archive, tmp_path, served, cause):
    archive.add_files("SRR1", {"": CONTENT})
    archive.files = {NAME: served} if served else {}
    with pytest.raises(InputError, match=f"Run SRR1: .*{cause}"):
        fetch(archive, tmp_path)
    assert not (tmp_path / NAME).exists()


def test_a_file_that_is_declared_a_web_page_is_judged_by_its_body(archive, tmp_path):
    archive.add_files("SRR1", {"": CONTENT})
    archive.faults[NAME] = [Reply(CONTENT, headers={"Content-Type": "text/html"})]
    assert fetch(archive, tmp_path, attempts=1) == CONTENT


def test_a_reply_far_longer_than_listed_is_not_read_to_its_end(archive):
    archive.files[NAME] = CONTENT * 100
    assert sum(map(len, chunks(f"{archive.url}/{NAME}", archive.settings, len(CONTENT)))) < 2 * len(CONTENT)


def test_waits_double_and_obey_retry_after(archive, tmp_path, waits):
    archive.files[NAME] = CONTENT
    archive.faults[NAME] = [
        Reply(status=503),
        Reply(status=503),
        Reply(status=429, headers={"Retry-After": "30"}),
    ]
    patient = archive.settings.model_copy(update={"attempts": 4, "backoff": 2})
    download(f"{archive.url}/{NAME}", tmp_path / NAME, patient, hashlib.md5(CONTENT).hexdigest())
    assert waits == [2, 4, 30]


def test_a_silent_server_is_given_up(archive, tmp_path):
    archive.faults[NAME] = [Reply(silence=5)] * 3
    with pytest.raises(InputError, match="fell silent"):
        download(
            f"{archive.url}/{NAME}", tmp_path / NAME, archive.settings.model_copy(update={"timeout": 0.05})
        )


def test_without_a_checksum_an_old_partial_file_is_not_trusted(archive, tmp_path):
    archive.files[NAME] = CONTENT
    archive.faults[NAME] = [cut_in_half]
    (tmp_path / f"{NAME}.partial").write_bytes(b"of another release")
    download(f"{archive.url}/{NAME}", tmp_path / NAME, archive.settings)
    assert (tmp_path / NAME).read_bytes() == CONTENT


@pytest.mark.parametrize(("first", "reads"), [(1, 1), (501, 501), (3000, 3000), (10**6, 3000), (0.2, 600)])
def test_a_prefix_holds_exactly_the_first_reads(archive, tmp_path, first, reads):
    in_members = b"".join(gzip.compress(b"".join(LINES[i : i + 1001])) for i in range(0, len(LINES), 1001))
    archive.add_files("SRR1", {"": in_members}, read_count="3000")
    archive.faults[NAME] = [lambda reply: replace(reply, cut_at=1000)]
    assert gzip.decompress(fetch(archive, tmp_path, first)) == b"".join(LINES[: 4 * reads])


@pytest.mark.parametrize("read_count", ["60000", ""])
def test_a_fifth_of_a_run_takes_about_a_fifth_of_its_bytes(archive, tmp_path, monkeypatch, read_count):
    taken = []

    def counted(*arguments):
        for chunk in chunks(*arguments):
            taken.append(len(chunk))
            yield chunk

    monkeypatch.setattr(prefix, "chunks", counted)
    archive.add_files("SRR1", {"": CONTENT * 20}, read_count=read_count)
    lines = gzip.decompress(fetch(archive, tmp_path, 0.2)).splitlines(keepends=True)
    assert len(lines) % 4 == 0
    assert lines == (LINES * 20)[: len(lines)]
    assert len(lines) / 4 == pytest.approx(12_000, rel=0.1)
    assert sum(taken) < 0.25 * 20 * len(CONTENT)


@pytest.mark.parametrize(
    "served",
    [ERROR_PAGE, CONTENT[:5000], gzip.compress(b"".join(LINES[:6]))],
    ids=["page", "cut", "half a read"],
)
def test_a_damaged_prefix_is_refused(archive, tmp_path, served):
    archive.add_files("SRR1", {"": served})
    with pytest.raises(InputError, match="Run SRR1"):
        fetch(archive, tmp_path, 2000)
    assert [path.name for path in tmp_path.iterdir()] == ["SRR1.json"]
