"""The job that downloads miRBase's mature sequences."""

from pathlib import Path

from bloodmark.archive.download import download
from bloodmark.biomarkers.reference import read_reference
from bloodmark.settings.archive import ArchiveSettings


def fetch_mirbase(fasta: Path, url: str, archive: ArchiveSettings) -> None:
    download(url, fasta, archive)
    read_reference(fasta)  # a server's error page must not be kept as the reference
