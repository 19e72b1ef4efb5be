"""Calls the compiled loops of `kernels` without importing numba.

Importing numba and loading a cached function takes longer than reading a million reads, and every sample has a
job of its own. So the kernels are compiled once to machine code that needs no runtime, which later jobs just load.
"""

import ctypes
import fcntl
import hashlib
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

SOURCES = Path(__file__).with_name("kernels")
# Kernels read and write bytes 64 at a time, so each array of text ends in this many spare ones.
PADDING = 256
LOADING = threading.Lock()


def run_kernel(name: str, *arguments: np.ndarray | int) -> int:
    """Call a kernel, which gets each array's address. Other threads run meanwhile."""
    with LOADING:
        function, types = kernel(name)
    typed = zip(arguments, types, strict=True)
    return function(*[int(value) if wanted is None else address(value, wanted) for value, wanted in typed])


def address(value: np.ndarray | int, wanted: np.dtype) -> int:
    if not isinstance(value, np.ndarray) or value.dtype != wanted or not value.flags.c_contiguous:
        raise TypeError(f"expected a contiguous array of {wanted}")
    return value.ctypes.data


@cache
def kernel(name: str) -> tuple[Callable[..., int], list[np.dtype | None]]:
    engine, entries = load()
    symbol, types = entries[name]
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *(ctypes.c_void_p if t else ctypes.c_int64 for t in types))
    return prototype(engine.get_function_address(symbol)), [np.dtype(t) if t else None for t in types]


@cache
def load() -> tuple[llvm.ExecutionEngine, dict[str, tuple[str, list[str]]]]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = host_processor()
    machine = llvm.Target.from_default_triple().create_target_machine(**processor, opt=3, jit=True)
    entries, _, code = compiled(stored_name(processor), machine).partition(b"\n")
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine, json.loads(entries)


def host_processor() -> dict[str, str]:
    try:
        return {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    except RuntimeError:  # LLVM cannot list the features of every processor
        return {"cpu": "", "features": ""}


def stored_name(processor: dict[str, str]) -> str:
    """The nodes of a cluster can share a cache and differ in processor."""
    digest = hashlib.sha256(repr((llvm.get_default_triple(), processor, llvm.llvm_version_info)).encode())
    for source in sorted(SOURCES.glob("*.py")):
        digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:16]}.bin"


def cache_folders() -> list[Path]:
    """Beside the source, as numba does; else the user's cache; else the job's folder, which is the study's."""
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    return [SOURCES / "__pycache__", Path(user) / "bloodmark", Path(".snakemake/bloodmark")]


def compiled(name: str, machine: llvm.TargetMachine) -> bytes:
    for folder in cache_folders():
        if stored := read_stored(folder / name):
            return stored
    for folder in cache_folders():
        try:
            return compile_into(folder / name, machine)
        except OSError as error:
            refusal = error
    raise refusal


def read_stored(path: Path) -> bytes:
    """Nothing if the file is absent or damaged, as after a power cut: such code must never run."""
    try:
        checksum, _, contents = path.read_bytes().partition(b"\n")
    except OSError:
        return b""
    return contents if checksum == hashlib.sha256(contents).hexdigest().encode() else b""


def compile_into(path: Path, machine: llvm.TargetMachine) -> bytes:
    """One job compiles while the others wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name("kernels.lock").open("w") as lock:
        with suppress(OSError):  # some network file systems have no locks: each job then compiles for itself
            fcntl.flock(lock, fcntl.LOCK_EX)
        if stored := read_stored(path):
            return stored
        from bloodmark.reads.kernels.build import build

        entries, code = build(machine)
        contents = json.dumps(entries).encode() + b"\n" + code
        partial = path.with_suffix(f".{os.uname().nodename}-{os.getpid()}")
        partial.write_bytes(hashlib.sha256(contents).hexdigest().encode() + b"\n" + contents)
        partial.replace(path)
    return contents
