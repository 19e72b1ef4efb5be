"""Compiles the kernels to one object file that needs neither numba nor Python."""

from typing import get_type_hints

import llvmlite.binding as llvm
from numba import cfunc, types

from bloodmark.reads.kernels import collapse, fastq, kmers, matching, trim, words
from bloodmark.reads.kernels.vectors import numba_type

KERNELS = (
    fastq.scan_fastq,
    trim.sum_qualities,
    trim.trim_reads,
    trim.find_artefacts,
    collapse.add_sequences,
    collapse.move_slots,
    kmers.count_kmers,
    words.find_words,
    matching.index_seeds,
    matching.match_inserts,
)
C_LIBRARY = ("llvm.", "memcpy", "memmove", "memset")


def build(machine: llvm.TargetMachine) -> tuple[dict[str, tuple[str, list[str]]], bytes]:
    """Each kernel's symbol and the dtypes of its arrays ("" for a number), and the machine code."""
    entries, module = {}, llvm.parse_assembly("")
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for function in KERNELS:
        *parameters, _ = map(numba_type, get_type_hints(function, include_extras=True).values())
        compiled = cfunc(types.int64(*parameters), error_model="numpy")(function)
        entries[function.__name__] = (
            compiled.native_name,
            [str(getattr(p, "dtype", "")) for p in parameters],
        )
        module.link_in(llvm.parse_assembly(compiled.inspect_llvm()))
    # Once the rest is private, LLVM sees that nothing raises, and drops numba's calls into Python.
    public = {symbol for symbol, _ in entries.values()}
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration:
            value.linkage = "external" if value.name in public else "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    needed = [f.name for f in module.functions if f.is_declaration and not f.name.startswith(C_LIBRARY)]
    if needed:
        raise RuntimeError(f"a kernel allocates or can raise, and so needs {needed}")
    return entries, machine.emit_object(module)
