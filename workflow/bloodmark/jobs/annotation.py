"""The light jobs around biomarkers: getting the reference ready, and joining the analyses' tables."""

from pathlib import Path

from bloodmark.evaluation.biomarkers.columns import COLUMNS
from bloodmark.study.settings.archive import ArchiveSettings


def fetch_mirbase(fasta: Path, url: str, archive: ArchiveSettings) -> None:
    from bloodmark.archive.download import download
    from bloodmark.evaluation.biomarkers.reference import read_reference

    download(url, fasta, archive)
    read_reference(fasta)  # a server's error page must not be kept as the reference


def join_tables(tables: list[Path], joined: Path) -> None:
    rows = [path.read_bytes().partition(b"\n")[2] for path in tables]
    joined.write_bytes("\t".join(["analysis", *COLUMNS]).encode() + b"\n" + b"".join(rows))
