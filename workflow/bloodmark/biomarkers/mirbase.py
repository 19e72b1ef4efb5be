"""The job that downloads miRBase's mature sequences."""

from pathlib import Path

from bloodmark.archive.download import download
from bloodmark.settings.archive import ArchiveSettings
from bloodmark.small_rnas.fasta import read_fasta


def fetch_mirbase(fasta: Path, url: str, archive: ArchiveSettings) -> None:
    download(url, fasta, archive)
    read_fasta(fasta)  # a server's error page must not be kept as the reference
