"""FASTQ from NCBI's .sra format, through sra-tools."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from isal import igzip

from bloodmark.archive.programs import INSTALL_SRA_TOOLS
from bloodmark.archive.web import TransientError, retry
from bloodmark.errors import InputError
from bloodmark.reads.options import first_reads
from bloodmark.settings.archive import ArchiveSettings


@dataclass(frozen=True)
class SraTools:
    commands: dict[str, str]  # the command lines of rules/sra_tools.smk
    threads: int = 1

    def fetch_run(self, run: str, target: Path, settings: ArchiveSettings) -> None:
        # Kept after a failure, for prefetch to resume.
        cache = target.with_name(f"{run}.prefetch").resolve()
        cache.mkdir(exist_ok=True)

        def attempt() -> None:
            # A killed prefetch leaves its lock, and the next would refuse the run for a day. This folder is one job's.
            for lock in cache.rglob("*.lock"):
                lock.unlink()
            self.call("download", run=run, folder=cache)

        retry(attempt, f"Downloading {run} from NCBI", settings)
        # By its folder, since the file may be RUN.sra or RUN.sralite, and its references lie beside it.
        self.convert(cache / run, target, run)
        shutil.rmtree(cache)

    def fetch_prefix(self, run: str, target: Path, settings: ArchiveSettings, first: float) -> None:
        def attempt() -> None:
            self.dump(
                "download_start", target, run=run, reads=first_reads(first, lambda: self.count_spots(run))
            )

        retry(attempt, f"Downloading the start of {run} from NCBI", settings)

    def count_spots(self, run: str) -> int:
        found = re.search(r"row-count = ([\d,]+)", self.call("count", run=run))
        if found is None:
            raise TransientError("vdb-dump gave no count of its reads")
        return int(found[1].replace(",", ""))

    def convert(self, sra: Path, target: Path, run: str) -> None:
        """Write the run's reads, or mate 1 of its pairs."""
        sra = sra.resolve()
        try:
            self.call("validate", run=run, sra=sra)
            try:
                self.dump("convert", target, run=run, sra=sra)
            except TransientError as fault:
                if "disk-limit" not in str(fault):
                    raise
                self.dump("convert_unchecked", target, run=run, sra=sra)
        except TransientError as fault:
            raise InputError(
                f"{run} could not be converted to FASTQ: {fault}. "
                f"If the disk has room, the file is damaged: delete {sra} and fetch it again."
            ) from fault

    def dump(self, command: str, target: Path, run: str, **values: object) -> None:
        with scratch_beside(target) as scratch:
            self.call(command, run=run, folder=scratch, **values)
            pack_first_mate(scratch, target, run)

    def call(self, command: str, **values: object) -> str:
        words = [word.format(threads=self.threads, **values) for word in self.commands[command].split()]
        if shutil.which(words[0]) is None:
            raise InputError(f"{values['run']} needs {words[0]}, which is not installed. {INSTALL_SRA_TOOLS}")
        print(shlex.join(words), file=sys.stderr)
        result = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if result.returncode:
            sys.stderr.write(result.stderr)
            last_words = " ".join(result.stderr.strip().splitlines()[-4:])
            raise TransientError(f"{words[0]} ended with status {result.returncode} ({last_words})")
        return result.stdout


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
