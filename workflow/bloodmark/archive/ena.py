"""Which file at ENA holds a run's first reads, with its checksum."""

import csv
from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel

from bloodmark.archive.web import Service, unexpected
from bloodmark.settings.archive import ArchiveSettings

FIELDS = ("run_accession", "study_accession", "fastq_ftp", "fastq_md5", "fastq_bytes", "read_count")
# ENA allows 50.
REQUESTS_PER_SECOND = 25
# After this many runs of one study, one request for the whole study replaces the others.
RUNS_BEFORE_STUDY = 3


class EnaFile(BaseModel):
    path: str
    md5: str
    size: int
    reads: int | None


class Location(BaseModel):
    """Where to get a run: from `ena` or, without it, through sra-tools."""

    run: str
    ena: EnaFile | None = None


def locate(runs: Iterable[str], settings: ArchiveSettings) -> list[Location]:
    portal = Service(settings.ena_portal_url, REQUESTS_PER_SECOND, settings)
    rows: dict[str, dict[str, str]] = {}
    asked: Counter[str] = Counter()
    locations = []
    for run in runs:
        if run not in rows:
            rows |= file_report(portal, run, run)
            if study := rows.get(run, {}).get("study_accession"):
                asked[study] += 1
                if asked[study] == RUNS_BEFORE_STUDY:
                    rows |= file_report(portal, study, f"{run} and the other runs of {study}")
        locations.append(Location(run=run, ena=first_mate(rows[run]) if run in rows else None))
    return locations


def file_report(portal: Service, accession: str, what: str) -> dict[str, dict[str, str]]:
    query = {"accession": accession, "result": "read_run", "fields": ",".join(FIELDS), "format": "tsv"}
    return portal.ask("GET", "/filereport", parse_report, f"Looking up {what} at ENA", params=query)


def parse_report(body: bytes) -> dict[str, dict[str, str]]:
    """Rows by run. An error page must not pass for "no files", which is an empty reply or a lone header."""
    if not body.strip():
        return {}
    lines = body.decode(errors="replace").splitlines()
    reader = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    if not {"run_accession", "fastq_ftp"} <= set(reader.fieldnames or ()):
        raise unexpected(body)
    return {row["run_accession"]: row for row in reader}


def first_mate(row: dict[str, str]) -> EnaFile | None:
    """The run's only file, or mate 1 of a pair. None if there is none that can be verified."""
    urls, md5s, sizes = (row.get(field, "").split(";") for field in ("fastq_ftp", "fastq_md5", "fastq_bytes"))
    if not len(urls) == len(md5s) == len(sizes):
        return None
    run = row["run_accession"]
    by_name = {
        url.rpartition("/")[2]: (url, md5, size) for url, md5, size in zip(urls, md5s, sizes, strict=True)
    }
    # Beside a pair, the file with no suffix holds only the reads that lost their mate.
    url, md5, size = by_name.get(f"{run}_1.fastq.gz") or by_name.get(f"{run}.fastq.gz") or ("", "", "")
    if not (md5 and size.isdecimal()):
        return None
    # The count is the run's, so it is this file's only where there is no other.
    count = row.get("read_count", "") if len(urls) == 1 else ""
    reads = int(count) if count.isdecimal() else None
    return EnaFile(path=url.partition("/")[2], md5=md5, size=int(size), reads=reads)
