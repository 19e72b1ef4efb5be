import os
import shlex
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from archive_server import Archive
from helpers import require

from bloodmark.archive import web

SRA_PROGRAMS = ("prefetch", "fasterq-dump", "fastq-dump", "vdb-validate", "vdb-dump")


INSTALLED = {name: shutil.which(name) for name in SRA_PROGRAMS}


@pytest.fixture(scope="module", autouse=True)
def no_real_sra_tools(tmp_path_factory):
    """A download that ENA refuses goes on to NCBI, which no test may reach."""
    folder = tmp_path_factory.mktemp("refusing")
    for name in SRA_PROGRAMS:
        (folder / name).write_text("#!/bin/sh\necho no network in tests >&2; exit 3\n")
        (folder / name).chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the client asked for. None is taken, and its clock stands still but for them."""
    asked = []
    monkeypatch.setattr(web, "time", SimpleNamespace(sleep=asked.append, monotonic=lambda: sum(asked)))
    return asked


@pytest.fixture
def archive(waits, monkeypatch):
    monkeypatch.delenv("NCBI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Archive() as server:
        yield server


@pytest.fixture(scope="session")
def no_network():
    """What to put before a command to leave it no network; empty where the system does not allow that."""
    allowed = shutil.which("unshare") and subprocess.run(["unshare", "-rn", "true"]).returncode == 0
    return "unshare -rn " if allowed else ""


@pytest.fixture
def isolated(no_network):
    """Given an accession, sra-tools may ask whether they run in a cloud, even with remote access off."""
    if not no_network:
        pytest.skip("this system does not let a test cut sra-tools off from the network")


@pytest.fixture
def sra_tools(tmp_path, monkeypatch, no_network):
    """The real sra-tools, with remote access off. Returns a function that puts a script in a tool's place."""
    require(*(INSTALLED[name] or f"{name} of sra-tools" for name in SRA_PROGRAMS))
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "settings.mkfg").write_text('/repository/remote/disabled = "true"\n')
    monkeypatch.setenv("NCBI_SETTINGS", str(folder / "settings.mkfg"))
    real = {name: no_network + shlex.quote(INSTALLED[name]) for name in SRA_PROGRAMS}

    def replace(name, script='real "$@"'):
        (folder / name).write_text(f'#!/bin/sh\nreal() {{ {real[name]} "$@"; }}\n{script}\n')
        (folder / name).chmod(0o755)

    for name in SRA_PROGRAMS:
        replace(name)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return replace
