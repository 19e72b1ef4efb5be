import gzip
import runpy
import shlex
import shutil

import pytest
from archive_server import Reply

from bloodmark.archive.steps import convert_sra, download_run, locate_runs
from bloodmark.errors import InputError
from bloodmark.paths import ROOT

COMMANDS = runpy.run_path(str(ROOT / "workflow/rules/sra_tools.smk"))["SRA_TOOLS"]


def read_lengths(fastq):
    return [len(line) for line in gzip.decompress(fastq.read_bytes()).splitlines()[1::4]]


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("run", "expected"),
    [("SRR139146", (3896, 43, 627)), ("ERR3487613", (10, 250, 250)), ("SRR045450", (1, 54, 54))],
)
def test_real_files_convert(sra_tools, data, out, run, expected):
    convert_sra(data / f"archive/sra_files/{run}.sra", out / "x.fastq.gz", COMMANDS, threads=2)
    lengths = read_lengths(out / "x.fastq.gz")
    assert (len(lengths), min(lengths), max(lengths)) == expected
    assert [path.name for path in out.iterdir()] == ["x.fastq.gz"]


def test_a_cut_file_is_refused_though_fasterq_dump_accepts_it(sra_tools, data, tmp_path, out):
    cut = tmp_path / "my run.sra"
    cut.write_bytes((data / "archive/sra_files/SRR139146.sra").read_bytes()[:20_000])
    with pytest.raises(InputError, match=r"my run\.sra could not be converted"):
        convert_sra(cut, out / "x.fastq.gz", COMMANDS, threads=1)
    assert not any(out.iterdir())


def test_a_false_disk_limit_is_overcome(sra_tools, data, out):
    sra_tools("fasterq-dump", 'real "$@" --disk-limit 1')
    convert_sra(data / "archive/sra_files/ERR3487613.sra", out / "x.fastq.gz", COMMANDS, threads=1)
    assert len(read_lengths(out / "x.fastq.gz")) == 10


def test_partial_output_is_never_used(sra_tools, data, out):
    sra_tools("fasterq-dump", 'real "$@"; echo "disk-limit exeeded!" >&2; exit 3')
    with pytest.raises(InputError, match=r"ERR3487613.*status 3.*disk-limit"):
        convert_sra(data / "archive/sra_files/ERR3487613.sra", out / "x.fastq.gz", COMMANDS, threads=1)
    assert not any(out.iterdir())


def fetch(archive, out, first=None):
    """A run that ENA lists without FASTQ."""
    archive.add_files("ERR3487613", {})
    locate_runs([out / "ERR3487613.json"], archive.settings, has_sra_tools=True)
    download_run(out / "ERR3487613.json", out / "x.fastq.gz", archive.settings, first, COMMANDS, threads=1)
    return read_lengths(out / "x.fastq.gz")


@pytest.mark.parametrize("suffix", ["sra", "sralite"])
def test_a_run_that_ena_lacks_comes_through_prefetch(sra_tools, archive, data, tmp_path, out, suffix):
    # A stand-in for prefetch, which fails once and then leaves the file where the real one does.
    source, tried = (shlex.quote(str(path)) for path in (data / "archive/sra_files", tmp_path / "tried"))
    sra_tools("prefetch", f'mkdir {tried} && exit 3; mkdir "$5/$1"; cp {source}/"$1.sra" "$5/$1/$1.{suffix}"')
    assert fetch(archive, out) == [250] * 10
    assert sorted(path.name for path in out.iterdir()) == ["ERR3487613.json", "x.fastq.gz"]


@pytest.mark.parametrize(
    "refusal", [Reply(status=403), Reply(status=404), Reply(b"<!DOCTYPE HTML><title>Index of /vol1</title>")]
)
def test_a_run_that_ena_lists_but_does_not_serve_comes_from_ncbi(sra_tools, archive, data, out, refusal):
    archive.add_files("ERR3487613", {"": b"never served"})
    archive.faults["ERR3487613.fastq.gz"] = [refusal] * archive.settings.attempts
    source = shlex.quote(str(data / "archive/sra_files"))
    sra_tools("prefetch", f'mkdir "$5/$1"; cp {source}/"$1.sra" "$5/$1/"')
    locate_runs([out / "ERR3487613.json"], archive.settings, has_sra_tools=True)
    download_run(out / "ERR3487613.json", out / "x.fastq.gz", archive.settings, None, COMMANDS, threads=1)
    assert archive.asked("ERR3487613.fastq.gz")
    assert read_lengths(out / "x.fastq.gz") == [250] * 10
    assert sorted(path.name for path in out.iterdir()) == ["ERR3487613.json", "x.fastq.gz"]


def test_the_lock_of_a_killed_prefetch_does_not_stop_the_next(sra_tools, archive, data, out):
    lock = out / "ERR3487613.prefetch/ERR3487613/ERR3487613.sra.lock"
    lock.parent.mkdir(parents=True)
    lock.touch()
    source = shlex.quote(str(data / "archive/sra_files"))
    sra_tools("prefetch", f'test -e "$5/$1/$1.sra.lock" && exit 3; cp {source}/"$1.sra" "$5/$1/"')
    assert fetch(archive, out) == [250] * 10


def test_the_real_prefetch_without_a_network_names_the_run(isolated, sra_tools, archive, out):
    archive.settings = archive.settings.model_copy(update={"attempts": 1})
    with pytest.raises(InputError, match=r"ERR3487613 from NCBI.*prefetch ended with status 3"):
        fetch(archive, out)


@pytest.mark.parametrize(("first", "reads"), [(4, 4), (0.3, 3)])
def test_a_prefix_from_ncbi(isolated, sra_tools, archive, data, tmp_path, out, monkeypatch, first, reads):
    # sra-tools look for an accession in the current folder before they ask NCBI.
    (tmp_path / "ERR3487613").mkdir()
    shutil.copy(data / "archive/sra_files/ERR3487613.sra", tmp_path / "ERR3487613")
    monkeypatch.chdir(tmp_path)
    assert fetch(archive, out, first) == [250] * reads
