"""The sweep over fragment sizes beside one reading, and the LSTM beside the paper's Model 0, on two cores."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.libraries import source, write_reads, write_sheet
from benchmarks.timing import Result, run_command
from bloodmark.paths import ROOT
from bloodmark.settings.fragments import block_count

CORES = 2
SIZES = [0.1, 0.2, 0.3, 0.4]


def write_cohort(scratch: Path, files: int, reads: int) -> Path:
    """Subjects vary and cases differ in a few sequences, so that the LSTM trains as long as it would in use."""
    rng, sequences = np.random.default_rng(0), len(source()[0])
    in_cases = np.where(rng.random(sequences) < 0.02, 2, 1)
    changes = [rng.lognormal(0, 0.3, sequences) * (1 if n % 2 else in_cases) for n in range(files)]
    paths = [write_reads(scratch / f"{n}.fastq.gz", reads, "truseq", n, changes[n]) for n in range(files)]
    return write_sheet(paths, scratch / "samples.tsv")


def workflow(sheet: Path, config: str, *targets: str) -> float:
    """Seconds for a run in a new folder."""
    study, out = sheet.with_name("study.yaml"), sheet.with_name("out")
    study.write_text(f"samples: {sheet.name}\nout: {out.name}\n{config}\n")
    command = [sys.executable, "-m", "snakemake", *targets, "--snakefile", ROOT / "Snakefile"]
    seconds, _ = run_command([*command, "--cores", CORES, "--configfile", study], cwd=sheet.parent)
    shutil.rmtree(out)
    return seconds


def run(scratch: Path, large: bool) -> Iterator[Result]:
    files, millions = (10, 4) if large else (6, 2)
    sheet, cohort = write_cohort(scratch, files, millions * 10**6), f"{files} x {millions}M reads"
    matrices = [f"work/sweep/main/{block_count(size)}/matrix" for size in SIZES]
    reading = workflow(sheet, "", "features")
    sweep = workflow(sheet, f"analyses: {{main: {{fragments: {{sweep: {SIZES}}}}}}}", "features", *matrices)
    yield Result(
        f"FASTQ to the 21 matrices of a sweep, {cohort}",
        sweep,
        "to the one matrix of whole files",
        reading,
        f"{sweep / reading:.2f} times as long; no models fitted",
    )
    if large:
        model_0, model_ii = (workflow(sheet, f"models: {model}", "all") for model in ("lda_rf", "lstm"))
        note = f"{model_ii / model_0:.2f} times as long (the paper: 6.2); default validation and audit"
        yield Result(f"FASTQ to report with lstm, {cohort}", model_ii, "with lda_rf", model_0, note)
