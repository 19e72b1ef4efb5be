"""FASTQ from NCBI's .sra format, through sra-tools."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isal import igzip

from bloodmark.archive.prefix import reads_wanted
from bloodmark.archive.web import PassingFault, persist
from bloodmark.errors import InputError
from bloodmark.study.settings.archive import ArchiveSettings

INSTALL = "Install it (`apt install sra-toolkit`, or Bioconda's sra-tools), or run with `--sdm conda`."


def fetch_run(run: str, target: Path, settings: ArchiveSettings, threads: int) -> None:
    # Kept after a failure, for prefetch to resume.
    cache = target.with_name(f"{run}.prefetch").resolve()
    cache.mkdir(exist_ok=True)
    command = ("prefetch", run, "--max-size", "u", "--output-directory", cache)
    persist(lambda: call(run, *command), f"Downloading {run} from NCBI", settings)
    # By its folder, since the file may be RUN.sra or RUN.sralite, and its references lie beside it.
    convert(cache / run, target, threads, run)
    shutil.rmtree(cache)


def fetch_prefix(run: str, target: Path, settings: ArchiveSettings, first: float) -> None:
    """Of the sra-tools, only fastq-dump can stop early. It reads straight from NCBI."""

    def attempt() -> None:
        wanted = reads_wanted(first, count_spots(run) if first < 1 else 0)
        with scratch_beside(target) as scratch:
            call(
                run, "fastq-dump", run, "--maxSpotId", wanted, "--split-3", "--skip-technical", "-O", scratch
            )
            pack_first_mate(scratch, target, run)

    persist(attempt, f"Downloading the start of {run} from NCBI", settings)


def count_spots(run: str) -> int:
    found = re.search(r"row-count = ([\d,]+)", call(run, "vdb-dump", "--id_range", run))
    if found is None:
        raise PassingFault("vdb-dump gave no count of its reads")
    return int(found[1].replace(",", ""))


def convert(sra: Path, target: Path, threads: int, name: str) -> None:
    """Write the run's reads, or mate 1 of its pairs. Messages call the run `name`."""
    sra = sra.resolve()
    try:
        # fasterq-dump exits with 0 on a file that is cut short.
        call(name, "vdb-validate", sra)
        try:
            dump(sra, target, threads, name)
        except PassingFault as fault:
            if "disk-limit" not in str(fault):
                raise
            # Its estimate of free space fails on some file systems. A disk that is full still stops it.
            dump(sra, target, threads, name, "--size-check", "off")
    except PassingFault as fault:
        raise InputError(
            f"{name} could not be converted to FASTQ: {fault}. "
            f"If the disk has room, the file is damaged: delete {sra} and fetch it again."
        ) from fault


def dump(sra: Path, target: Path, threads: int, name: str, *options: str) -> None:
    with scratch_beside(target) as scratch:
        places = ("--outdir", scratch, "--temp", scratch, "--outfile", "reads.fastq")
        call(name, "fasterq-dump", sra, "--split-3", "--threads", threads, *places, *options)
        pack_first_mate(scratch, target, name)


def pack_first_mate(folder: Path, target: Path, name: str) -> None:
    # Beside a pair, the file with no suffix holds only the reads that lost their mate.
    files = [*folder.glob("*_1.fastq"), *folder.glob("*.fastq")]
    if not files:
        raise InputError(f"{name} holds no biological reads. Take it out of the sheet.")
    packed = folder / target.name
    with files[0].open("rb") as plain, igzip.open(packed, "wb", compresslevel=1) as out:
        shutil.copyfileobj(plain, out, 1 << 20)
    packed.replace(target)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Not in /tmp, which is small on many clusters. Its name is fixed, so a killed job's is cleared."""
    scratch = target.with_name(target.name + ".tmp").resolve()
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


def call(name: str, program: str, *arguments: object) -> str:
    if shutil.which(program) is None:
        raise InputError(f"{name} needs {program}, which is not installed. {INSTALL}")
    command = [program, *map(str, arguments)]
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        sys.stderr.write(result.stderr)
        last_words = " ".join(result.stderr.strip().splitlines()[-4:])
        raise PassingFault(f"{program} ended with status {result.returncode} ({last_words})")
    return result.stdout
