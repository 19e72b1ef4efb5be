"""From gzipped FASTQ to the cohort's k-mer matrix on two cores, beside fastp with KMC and the paper's chain.

The peers are told the adapter, work on two files at a time, write uncompressed reads and stop at each file's
counts. bloodmark's time includes starting Snakemake, finding the layouts and stacking the matrix.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.libraries import join_files, write_reads, write_sheet
from benchmarks.timing import Result, run_command, timed
from bloodmark.reads.kits import Layout, kits
from bloodmark.reads.options import Counting, Trimming
from bloodmark.reads.tools import programs

CORES = 2
PARTS, DEEP_PARTS = 8, 40  # of a usual file and of a deep one
COUNT_WITH_BIOPYTHON = """
import collections, sys
from Bio import SeqIO
k, counts = int(sys.argv[2]), collections.Counter()
for record in SeqIO.parse(sys.argv[1], "fasta"):
    read = str(record.seq)
    counts.update(read[i : i + k] for i in range(len(read) - k + 1))
"""
INFLATE = """
import sys
from isal import igzip
with igzip.open(sys.argv[1]) as stream:
    while stream.read(1 << 20):
        pass
"""

Peer = Callable[[Path, Layout, Path], None]


def libraries(scratch: Path, kit: str, files: int, parts: int, part_reads: int) -> list[Path]:
    """Each holds the same simulated parts in another order, which no program can turn to account."""
    made = [write_reads(scratch / f"{kit}_{part_reads}_part{i}.gz", part_reads, kit, i) for i in range(parts)]
    names = (scratch / f"{kit}_{parts * part_reads}_{i}.fastq.gz" for i in range(files))
    return [join_files(made[i:] + made[:i], name) for i, name in enumerate(names)]


def fastp_with_kmc(path: Path, layout: Layout, folder: Path) -> None:
    """fastp would need a second pass for random bases before the adapter, and is spared it."""
    trimmed = folder / "trimmed.fastq"
    run_command(
        [
            *("fastp", "-i", path, "-o", trimmed, "-a", layout.adapter, "-f", layout.random_5p),
            *("--cut_tail", "-l", Trimming.min_length, "-Q", "--dont_eval_duplication", "-w", 1),
        ],
        cwd=folder,
    )
    run_command(
        ["kmc", f"-k{Counting.k}", "-b", "-ci1", "-cs4000000000", "-t1", "-m2", trimmed, "db", "."],
        cwd=folder,
    )


def papers_chain(path: Path, layout: Layout, folder: Path) -> None:
    adapter, trimmed, fasta = (folder / name for name in ("adapter.fasta", "trimmed.fastq", "trimmed.fasta"))
    adapter.write_text(f">adapter\n{layout.adapter}\n")
    steps = (f"ILLUMINACLIP:{adapter}:2:30:5", "SLIDINGWINDOW:4:20", f"MINLEN:{Trimming.min_length}")
    run_command(["fastqc", "--quiet", "--outdir", folder, path])
    run_command([*(programs.command("trimmomatic") or ()), "-threads", 1, "-phred33", path, trimmed, *steps])
    run_command(["seqkit", "fq2fa", "--threads", 1, trimmed, "--out-file", fasta])
    run_command([sys.executable, "-c", COUNT_WITH_BIOPYTHON, fasta, Counting.k])


def time_peer(peer: Peer, files: Sequence[Path], kit: str) -> float:
    def one(path: Path) -> None:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            peer(path, kits()[kit], Path(folder))

    with ThreadPoolExecutor(CORES) as pool:
        return timed(lambda: list(pool.map(one, files)))


def time_bloodmark(files: Sequence[Path], *options: str, until: str = "features") -> tuple[float, str]:
    """Seconds, and a note of the largest job's memory."""
    with tempfile.TemporaryDirectory(dir=files[0].parent) as folder:
        sheet = write_sheet(files, Path(folder, "samples.tsv"))
        command = [sys.executable, "-m", "bloodmark", "run", "--samples", sheet, "--until", until]
        seconds, peak = run_command([*command, "--out", "out", "--cores", CORES, *options], cwd=folder)
    return seconds, f"{peak:.0f} MB a job at most"


def run(scratch: Path, large: bool) -> Iterator[Result]:
    if missing := [program for program in ("fastp", "kmc") if not shutil.which(program)]:
        raise SystemExit(f"The reads benchmark needs: apt install {' '.join(missing)}")
    programs.require(*programs.COMMANDS)
    scratch, part_reads = scratch.resolve(), 500_000 if large else 25_000
    usual, deep = (f"{parts * part_reads / 1e6:g} million reads" for parts in (PARTS, DEEP_PARTS))

    files = libraries(scratch, "truseq", 8, PARTS, part_reads)
    task, (ours, note) = f"Reads to features, 8 files of {usual}", time_bloodmark(files)
    yield Result(task, ours, "fastp and KMC", time_peer(fastp_with_kmc, files, "truseq"), note)
    yield Result(task, ours, "the paper's chain", time_peer(papers_chain, files, "truseq"), note)

    files = libraries(scratch, "nextflex_v3", 8, PARTS, part_reads)
    ours, note = time_bloodmark(files)
    yield Result(
        f"{task}, random ends", ours, "fastp and KMC", time_peer(fastp_with_kmc, files, "nextflex_v3"), note
    )

    files = libraries(scratch, "truseq", 8, DEEP_PARTS, part_reads)
    task, (ours, note) = f"Reads to features, 8 files of {deep}", time_bloodmark(files)
    yield Result(task, ours, "fastp and KMC", time_peer(fastp_with_kmc, files, "truseq"), note)
    fifth, _ = time_bloodmark(files, "--set", "reads.first=0.2")
    yield Result(f"{task}, first fifth", fifth, "the whole files", ours, f"saves {1 - fifth / ours:.0%}")

    ours, note = time_bloodmark(files[:1])
    inflating, _ = run_command([sys.executable, "-c", INFLATE, files[0]])
    note = f"{ours / inflating:.1f} times as long; {note}"
    yield Result(f"Reads to features, one file of {deep}", ours, "inflating it with ISA-L", inflating, note)
