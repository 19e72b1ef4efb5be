"""The compiled loops stay inside their arrays, and compile safely wherever a job first needs them."""

import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import llvmlite.binding as llvm
import pytest
from isal import igzip
from read_files import inserts, saved, simulated

from bloodmark.reads import native
from bloodmark.reads.kernels import build

HERE = Path(__file__).parent


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


@pytest.mark.slow
@pytest.mark.parametrize("side", ["before", "after"])
def test_damaged_files_are_read_or_refused_within_bounds(tmp_path, side):
    result = python(HERE / "guarded_fuzz.py", tmp_path, 600, side, side)
    assert result.returncode == 0, result.stderr
    assert 150 < int(result.stdout) < 550


def test_the_guard_catches_a_stray_read(tmp_path):
    unpadded = (
        "import guarded_fuzz as g; g.guard_kernels('after'); g.fastq.PADDING = 8; g.fuzz(g.Path(), 20, 0)"
    )
    result = python("-c", unpadded, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(HERE)})
    assert result.returncode in (-signal.SIGSEGV, -signal.SIGBUS)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("start", [b"@r\n", b">r\n", b"@r\nA\n+\nI\n@r\nA\n+\n", b""])
def test_a_line_of_four_gigabytes_is_refused_under_a_memory_cap(tmp_path, start):
    saved(tmp_path / "a.gz", igzip.compress(start) + igzip.compress(b"A" * 2**24) * 256)
    result = python(
        "-c",
        "import pathlib, read_files; read_files.inserts(pathlib.Path('a.gz'))",
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(HERE.parent / "support"), "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
    )
    assert "InputError: a.gz" in result.stderr
    assert "limit" in result.stderr.splitlines()[-1]


@pytest.fixture
def fresh_install(tmp_path, monkeypatch):
    """Nothing is compiled, and the first cache folder cannot be made. Gives the next one."""
    folders = [saved(tmp_path / "a file", b"") / "cache", tmp_path / "cache"]
    monkeypatch.setattr(native, "cache_folders", lambda: folders)
    # Undecorated, so that the kernels that other tests use stay loaded.
    monkeypatch.setattr(native, "load", native.cache(native.load.__wrapped__))
    monkeypatch.setattr(native, "kernel", native.cache(native.kernel.__wrapped__))
    return folders[1]


@pytest.fixture(scope="module")
def compile_once():
    """numba's part of a build is the slow one, and is the same for every target."""
    cfunc, compiled = build.cfunc, {}

    def remembering(*signature, **options):
        def compile_kernel(function):
            if function not in compiled:
                compiled[function] = cfunc(*signature, **options)(function)
            return compiled[function]

        return compile_kernel

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "cfunc", remembering)
        yield


@pytest.mark.slow
@pytest.mark.xdist_group("compiling")
def test_the_plainest_processor_gives_the_same_result_from_its_own_file(
    compile_once, tmp_path, monkeypatch, request
):
    path = saved(tmp_path / "a.fq", simulated("qiaseq", error_rate=0.03))
    expected = inserts(path)
    own = native.stored_name(native.host_processor())
    cache = request.getfixturevalue("fresh_install")
    monkeypatch.setattr(native, "host_processor", lambda: {"cpu": "", "features": ""})
    assert inserts(path) == expected
    (stored,) = cache.glob("*.bin")
    assert stored.name != own


def test_jobs_at_once_compile_once_and_replace_a_damaged_file(fresh_install, monkeypatch):
    builds = []
    monkeypatch.setattr(build, "build", lambda machine: builds.append(machine) or ({}, b"code"))
    for expected_builds in (1, 2):
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: native.compiled("k.bin", None), range(8))) == {b"{}\ncode"}
        assert len(builds) == expected_builds
        saved(fresh_install / "k.bin", (fresh_install / "k.bin").read_bytes()[:-1])


@pytest.mark.slow
@pytest.mark.xdist_group("compiling")
def test_the_kernels_compile_for_arm(compile_once):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    _, code = build.build(
        llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine(jit=True)
    )
    elf_aarch64 = 183
    assert (code[:4], code[18]) == (b"\x7fELF", elf_aarch64)
