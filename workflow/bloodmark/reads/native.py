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
    return function(*(address(value, wanted) for value, wanted in zip(arguments, types, strict=True)))


def address(value: np.ndarray | int, wanted: str) -> int:
    if not isinstance(value, np.ndarray):
        if wanted:
            raise TypeError(f"expected an array of {wanted}")
        return int(value)
    if value.dtype != wanted or not value.flags.c_contiguous:
        raise TypeError(f"expected a contiguous array of {wanted}")
    return value.ctypes.data


@cache
def kernel(name: str) -> tuple[Callable[..., int], list[str]]:
    engine, entries = load()
    symbol, types = entries[name]
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *(ctypes.c_void_p if t else ctypes.c_int64 for t in types))
    return prototype(engine.get_function_address(symbol)), types


@cache
def load() -> tuple[llvm.ExecutionEngine, dict[str, tuple[str, list[str]]]]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    machine = llvm.Target.from_default_triple().create_target_machine(**processor, opt=3, jit=True)
    # The nodes of a cluster can share a cache and differ in processor.
    digest = hashlib.sha256(repr((machine.triple, processor)).encode())
    for source in sorted(SOURCES.glob("*.py")):
        digest.update(source.read_bytes())
    entries, _, code = compiled(f"kernels-{digest.hexdigest()[:16]}.bin", machine).partition(b"\n")
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine, json.loads(entries)


def cache_folders() -> list[Path]:
    """Beside the source, as numba does; else the user's cache; else the study's folder."""
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    return [SOURCES / "__pycache__", Path(user) / "bloodmark", Path(".snakemake/bloodmark")]


def compiled(name: str, machine: llvm.TargetMachine) -> bytes:
    for folder in cache_folders():
        if os.access(folder / name, os.R_OK):
            return (folder / name).read_bytes()
    for folder in cache_folders():
        try:
            return compile_into(folder / name, machine)
        except OSError as error:
            refusal = error
    raise refusal


def compile_into(path: Path, machine: llvm.TargetMachine) -> bytes:
    """One job compiles while the others wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name("kernels.lock").open("w") as lock:
        with suppress(OSError):  # some network file systems have no locks: each job then compiles for itself
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            from bloodmark.reads.kernels.build import build

            entries, code = build(machine)
            partial = path.with_suffix(f".{os.uname().nodename}-{os.getpid()}")
            partial.write_bytes(json.dumps(entries).encode() + b"\n" + code)
            partial.replace(path)
    return path.read_bytes()
