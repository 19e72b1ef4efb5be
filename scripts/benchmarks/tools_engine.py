"""From gzipped FASTQ to the cohort's k-mer matrix through the workflow, by each engine."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.libraries import write_reads, write_sheet
from benchmarks.timing import Result, run_command

FILES = 2


def run(scratch: Path, large: bool) -> Iterator[Result]:
    reads = 3_000_000 if large else 250_000
    files = [write_reads(scratch / f"{seed}.fastq.gz", reads, "truseq", seed) for seed in range(FILES)]
    sheet = write_sheet(files, scratch / "samples.tsv")
    command = (
        sys.executable,
        "-m",
        "bloodmark",
        "run",
        "--samples",
        sheet,
        "--until",
        "features",
        "--cores",
        2,
    )
    (ours, our_memory), (tools, tool_memory) = (
        run_command([*command, "--set", f"reads.engine={engine}", "--out", scratch / engine], cwd=scratch)
        for engine in ("builtin", "tools")
    )
    yield Result(
        f"Reads to features by `bloodmark run`, {FILES} files of {reads:,} reads",
        ours,
        "`reads.engine: tools` (FastQC twice, Trimmomatic, Biopython)",
        tools,
        f"largest process {our_memory:.0f} MB against {tool_memory:.0f} MB",
    )
