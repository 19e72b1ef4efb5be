"""Run bloodmark at the paper's size and ten times past it, and print each step's time and peak memory.

Fails if a job takes more than 4 GB, or planning takes more than 15 times Snakemake's start-up.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np

from benchmarks.libraries import join_files, source, write_reads, write_sheet
from benchmarks.studies import write_study
from benchmarks.timing import run_command

MAX_MB, MAX_START_UPS = 4096, 15
POLL_SECONDS = 0.1
ONE_REPEAT = ("--set", "validation.repeats=1")


class Trial:
    """One case's folder, and the sizes that it asks for, shrunk."""

    def __init__(self, folder: Path, inputs: Path, fraction: float, cores: int):
        self.folder, self.inputs, self.fraction, self.cores = folder, inputs, fraction, cores

    def shrunk(self, size: int, least: int = 20) -> int:
        return max(least, round(size * self.fraction))

    def libraries(self, samples: int, reads: int) -> Path:
        """A sheet of simulated libraries. Each has abundances of its own, and the cases share a change."""
        sequences = len(source()[0])
        in_cases = np.random.default_rng(0).choice([0, 0.3, -0.3], sequences, p=[0.98, 0.01, 0.01])

        def write(number: int) -> Path:
            logs = np.random.default_rng([1, number]).normal(0, 0.4, sequences) + in_cases * (number % 2 == 0)
            return write_reads(
                self.inputs / f"{reads}_{number}.fastq.gz", reads, "truseq", number, np.exp(logs)
            )

        with ThreadPoolExecutor(self.cores) as pool:
            return write_sheet(list(pool.map(write, range(samples))), self.folder / "samples.tsv")

    def command(self, *arguments: object) -> list[str]:
        words = ["-m", "bloodmark", "run", "--out", self.folder / "out", "--cores", self.cores, *arguments]
        return [sys.executable, *map(str, words)]

    def run(self, *arguments: object) -> bool:
        """Whether every job kept within the memory."""
        start = time.perf_counter()
        with (self.folder / "log").open("w+") as log:
            process = subprocess.Popen(self.command(*arguments), stdout=log, stderr=log, cwd=self.folder)
            own_peak = watch(process)
            if process.returncode:
                log.seek(0)
                raise SystemExit(log.read()[-3000:])
        steps = {"Snakemake": [(time.perf_counter() - start, own_peak)]} | usage_by_rule(
            self.folder / "out/benchmarks"
        )
        print("\n| Step | Jobs | Seconds, summed | Peak MB of a job |\n| --- | --- | --- | --- |")
        for name, jobs in steps.items():
            seconds, peaks = zip(*jobs, strict=True)
            print(f"| {name} | {len(jobs)} | {sum(seconds):.1f} | {max(peaks):.0f} |")
        peak = max(peak for jobs in steps.values() for _, peak in jobs)
        print(f"\n{time.perf_counter() - start:.0f} s on {self.cores} cores; {peak:.0f} MB a job at most")
        return peak <= MAX_MB


def watch(workflow: subprocess.Popen[bytes]) -> float:
    """Wait for the run. Returns the most memory that Snakemake itself held, in MB."""
    peak = 0.0
    while workflow.poll() is None:
        with suppress(OSError, IndexError):  # it ended meanwhile
            status = Path(f"/proc/{workflow.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        time.sleep(POLL_SECONDS)
    return peak


def usage_by_rule(benchmarks: Path) -> dict[str, list[tuple[float, float]]]:
    """The seconds and peak memory that each job recorded."""
    rules = defaultdict(list)
    for path in sorted(benchmarks.rglob("*.tsv"), key=lambda path: path.stat().st_mtime):
        [row] = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        rule = path.relative_to(benchmarks).with_suffix("").parts[0]
        rules[rule].append((float(row["s"]), float(row["max_rss"])))
    return rules


def paper_size(trial: Trial) -> bool:
    """239 libraries of 2 million reads, through lda_rf and auto with 10 x 10 folds."""
    sheet = trial.libraries(trial.shrunk(239), 2_000_000)
    folds = ("--set", "validation.folds=10", "--set", "validation.repeats=10")
    return trial.run("--samples", sheet, "--models", "lda_rf,auto", *folds)


def many_samples(trial: Trial) -> bool:
    """2,500 libraries of 50,000 reads, to the matrix."""
    return trial.run("--samples", trial.libraries(trial.shrunk(2500), 50_000), "--until", "features")


def deep_file(trial: Trial) -> bool:
    """One file of 100 million reads with random ends, to the matrix."""

    def write(part: int) -> Path:
        return write_reads(trial.folder / f"part{part}.gz", trial.shrunk(10_000_000), "nextflex_v3", part)

    with ThreadPoolExecutor(trial.cores) as pool:
        whole = join_files(list(pool.map(write, range(10))), trial.folder / "deep.fastq.gz")
    return trial.run("--samples", write_sheet([whole], trial.folder / "samples.tsv"), "--until", "features")


def long_kmers(trial: Trial) -> bool:
    """k = 17 on 239 libraries of 2 million reads, to the report with 5 folds."""
    return trial.run(
        "--samples", trial.libraries(trial.shrunk(239), 2_000_000), "--set", "reads.k=17", *ONE_REPEAT
    )


def wide_table(trial: Trial) -> bool:
    """A table of counts with 5,000 samples and 50,000 features, to the report with 5 folds."""
    study = write_study(trial.folder / "study", "counts", trial.shrunk(5000), 50_000)
    return trial.run(*(f"--{key}={value}" for key, value in study.items()), *ONE_REPEAT)


def planning(trial: Trial) -> bool:
    """A dry run of 2,500 libraries, against Snakemake's dry run of one empty rule."""
    sheet = trial.libraries(trial.shrunk(2500), 10)
    (trial.folder / "Snakefile").write_text("rule all:\n    input: []\n")
    start_up = min(
        run_command([sys.executable, "-m", "snakemake", "-n"], cwd=trial.folder)[0] for _ in range(3)
    )
    seconds, peak = run_command(trial.command("--samples", sheet, "--", "--dry-run"), cwd=trial.folder)
    print(
        f"\n{seconds:.1f} s, {seconds / start_up:.1f} times the start-up of {start_up:.2f} s; {peak:.0f} MB"
    )
    return seconds < MAX_START_UPS * start_up


CASES: dict[str, Callable[[Trial], bool]] = {
    case.__name__: case for case in (paper_size, long_kmers, many_samples, deep_file, wide_table, planning)
}


def main() -> None:
    listing = "\n".join(f"  {name}: {case.__doc__}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"cases:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument(
        "--fraction", type=float, default=1, help="of the samples, or of the deep file's reads"
    )
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument(
        "--scratch",
        help="a folder with 30 GB free, which keeps the libraries for the next time (default: a temporary one)",
    )
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(unknown)}")
    missed = []
    with nullcontext(options.scratch) if options.scratch else tempfile.TemporaryDirectory() as scratch:
        inputs = Path(scratch).resolve()
        inputs.mkdir(parents=True, exist_ok=True)
        for name in options.cases or CASES:
            print(f"\n## {name}, at {options.fraction:.0%} of its size\n\n{CASES[name].__doc__}", flush=True)
            with tempfile.TemporaryDirectory(dir=inputs) as folder:
                if not CASES[name](Trial(Path(folder), inputs, options.fraction, options.cores)):
                    missed.append(name)
    if missed:
        raise SystemExit(f"Past the limit: {', '.join(missed)}")


if __name__ == "__main__":
    main()
