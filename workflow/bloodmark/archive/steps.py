"""Jobs that turn run accessions and .sra files into FASTQ."""

import sys
from pathlib import Path

from bloodmark.archive import ena
from bloodmark.archive.download import download, partial_of
from bloodmark.archive.prefix import download_prefix
from bloodmark.archive.programs import INSTALL_SRA_TOOLS
from bloodmark.archive.sra_tools import SraTools
from bloodmark.archive.web import NotServedError
from bloodmark.errors import InputError, listed
from bloodmark.settings.archive import ArchiveSettings


def locate_runs(locations: list[Path], archive: ArchiveSettings, has_sra_tools: bool) -> None:
    runs = [path.stem for path in locations]
    found = ena.locate(runs, archive) if archive.source == "ena" else [ena.Location(run=run) for run in runs]
    if not has_sra_tools and (lacking := [location.run for location in found if location.ena is None]):
        raise InputError(
            f"ENA offers no FASTQ with a checksum for {listed(lacking)}. If the accessions are right, "
            f"the runs must come from NCBI, which needs sra-tools. {INSTALL_SRA_TOOLS}"
        )
    for path, location in zip(locations, found, strict=True):
        # Later commands trust any location that exists, so a killed job must leave no half of one.
        partial = path.with_suffix(".partial")
        partial.write_text(location.model_dump_json(indent=2))
        partial.replace(path)


def download_run(
    location: Path,
    fastq: Path,
    archive: ArchiveSettings,
    first: float | None,
    commands: dict[str, str],
    threads: int,
) -> None:
    where = ena.Location.model_validate_json(location.read_bytes())

    def from_ncbi() -> None:
        if first:
            SraTools(commands).fetch_prefix(where.run, fastq, archive, first)
        else:
            SraTools(commands, threads).fetch_run(where.run, fastq, archive)

    if where.ena is None or archive.source == "ncbi":
        return from_ncbi()
    url = f"{archive.ena_files_url}/{where.ena.path}"
    try:
        if first:
            download_prefix(url, fastq, archive, first, where.ena.size, where.ena.reads)
        else:
            download(url, fastq, archive, where.ena.md5, where.ena.size)
    except NotServedError as refusal:
        print(f"ENA lists {where.run} but does not serve it, so it is fetched from NCBI.", file=sys.stderr)
        partial_of(fastq).unlink(missing_ok=True)
        try:
            from_ncbi()
        except InputError as error:
            raise InputError(f"Run {where.run}: {refusal} NCBI was tried in its place. {error}") from error
    except InputError as error:
        raise InputError(
            f"Run {where.run}: {error} If it keeps failing, delete {location.resolve()} to look the run up "
            "again, or set archive.source to ncbi."
        ) from error


def convert_sra(sra: Path, fastq: Path, commands: dict[str, str], threads: int) -> None:
    SraTools(commands, threads).convert(sra, fastq, str(sra))
