"""FastQC's pages."""

from collections.abc import Sequence
from pathlib import Path

from bloodmark.reads.tools.programs import call, failure


def assess(fastqs: Sequence[Path], folder: Path) -> None:
    """A page and an archive in `folder` for each file that holds reads."""
    folder.mkdir(parents=True, exist_ok=True)
    fastqs = [path for path in fastqs if path.stat().st_size]
    if not fastqs:
        return
    printed = call("fastqc", "--quiet", "--format", "fastq", "--outdir", folder, "--dir", folder, *fastqs)
    # It ends with status 0 whatever became of the files.
    if len(pages(folder)) != len(fastqs):
        raise failure("fastqc", printed)


def pages(folder: Path) -> list[Path]:
    return sorted(folder.glob("*_fastqc.html"))
