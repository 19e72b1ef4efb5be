"""Feeds damaged files to the engine while any access beyond a kernel's arrays kills the process.

The kernels take bare pointers, which numba cannot check. So each array is copied next to a forbidden page.
Usage: guarded_fuzz.py FOLDER FILES before|after [SEED]
"""

import ctypes
import gzip
import io
import mmap
import random
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from Bio.SeqIO.QualityIO import FastqGeneralIterator

from bloodmark.errors import InputError
from bloodmark.features import counting
from bloodmark.reads import collapser, fastq, native, trimming
from bloodmark.reads.engine import collapse
from bloodmark.reads.files import open_reads
from bloodmark.reads.kits import kits
from bloodmark.reads.options import Counting, Trimming
from bloodmark.small_rnas import matching
from bloodmark.small_rnas.reference import Rna

PAGE = mmap.PAGESIZE
PIECES = [
    b"\n",
    b"\r",
    b"\r\n",
    b"@",
    b"+",
    b">",
    b" ",
    b"\t",
    b",",
    b'"',
    b"\0",
    b"\xff",
    b"N",
    b"_x",
    b"9" * 30,
    b"A" * 700,
]
ADAPTERS = [*{kit.adapter: 0 for kit in kits().values()}, "ACGT" * 16]
protect = ctypes.CDLL(None).mprotect
protect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def guarded(array, side):
    inner = -(-array.nbytes // PAGE) * PAGE
    pages = np.frombuffer(mmap.mmap(-1, inner + 2 * PAGE), np.uint8)
    for guard in (0, PAGE + inner):
        assert protect(pages.ctypes.data + guard, PAGE, 0) == 0
    start = PAGE + (inner - array.nbytes if side == "after" else 0)
    copy = pages[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def guard_kernels(side):
    def run_kernel(name, *arguments):
        copies = {id(a): (a, guarded(a, side)) for a in arguments if isinstance(a, np.ndarray)}
        result = native.run_kernel(name, *(copies[id(a)][1] if id(a) in copies else a for a in arguments))
        for array, copy in copies.values():
            if array.flags.writeable:
                array[...] = copy
        return result

    def grow_exactly(array, size):
        array.resize(max(size, len(array)), refcheck=False)

    for module in (collapser, fastq, counting, trimming, matching):
        module.run_kernel = run_kernel
    # Small blocks put many records across their edges, and no spare room hides a stray access.
    collapser.grow, fastq.BLOCK_BYTES, fastq.LONGEST_RECORD = grow_exactly, 1500, 6000


def random_file(rng, adapter):
    def bases():
        return "".join(rng.choices("ACGT", k=rng.choice([0, 1, 8, 12, 22, 22, 63, 64, 65, 330])))

    reads = [bases() + adapter[: rng.choice([2, 9, 64])] + bases() for _ in range(rng.choice([1, 4, 30]))]
    forms = ["@r{0}\n{1}\n+\n{2}\n"] * 4 + [
        "@r\r\n{1}\r\n+r\r\n{2}\r\n",
        "@\n\n+\n\n",
        ">r_x{0}\n{1}\n",
        ">r\n{1}\n",
        "{1}\t{0}\n",
    ]
    form = rng.choice(forms)
    records = (
        form.format(i, read, "".join(rng.choices("#@+I", k=len(read)))) for i, read in enumerate(reads, 1)
    )
    text = bytearray("".join(records).encode())
    if rng.random() < 0.1:
        text = bytearray(gzip.compress(text, mtime=0))
    for _ in range(rng.choice([0, 0, 1, 1, 3])):
        at = rng.randrange(len(text) + 1)
        text[at : at + rng.choice([0, 1, 1, 40, len(text)])] = rng.choice(
            [b"", rng.randbytes(1), rng.choice(PIECES)]
        )
    return bytes(text)


def check_against_biopython(path):
    file = open_reads(path)
    text = path.read_bytes()
    # Python ends a line at a lone carriage return, which the kernel lets pass in a title.
    if text.startswith(b"@") and not file.is_interleaved() and text.count(b"\r") == text.count(b"\r\n"):
        records = FastqGeneralIterator(io.TextIOWrapper(io.BytesIO(text), "latin-1"))
        expected = [read.upper().replace("U", "T").replace(".", "N") for _, read, _ in records]
        assert [read for block in file.blocks() for read in block.sequences()] == expected


def fuzz(folder, files, seed):
    read = 0
    for number in range(files):
        rng, path = random.Random(f"{seed} {number}"), folder / "fuzzed"
        adapter = rng.choice(ADAPTERS)
        path.write_bytes(random_file(rng, adapter))
        settings = Trimming(
            adapter=rng.choice(["", adapter]),
            random_5p=rng.choice([None, 100]),
            random_3p=rng.choice([None, 4]),
            umi_length=rng.choice([None, 15]),
            quality=rng.choice([0, 20, 60]),
            min_length=rng.choice([1, 15]),
            first=rng.choice([None, None, None, 0.5]),
        )
        with suppress(InputError):
            table, qc = collapse([path], settings, rng.choice([None, folder / "order"]), rng.choice([1, 2]))
            counting.count_features(table, Counting(k=rng.choice([3, 6, 11, 31])))
            # The inserts' own ends as a reference put matches at both edges of its text.
            ends = [part for insert in table.sequences()[:3] for part in (insert[:22], insert[10:90])]
            matcher = matching.Matcher([Rna(f"r{i}", "other", part) for i, part in enumerate(ends) if part])
            assert matcher.count(table, table.abundance(False)).sum() == qc["reads_kept"]
            lost = qc["adapter_only"] + qc["too_short"] + qc["low_quality"] + qc["too_long"]
            assert qc["reads_in"] == qc["reads_kept"] + lost
            if not settings.first:
                check_against_biopython(path)
            read += 1
    return read


if __name__ == "__main__":
    folder, files, side, seed = [*sys.argv[1:], "0"][:4]
    guard_kernels(side)
    print(fuzz(Path(folder), int(files), seed))
