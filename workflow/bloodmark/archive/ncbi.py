"""pysradb's view of SRA and GEO, over requests that time out, are paced and are tried again."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar
from xml.etree import ElementTree

from pysradb.sraweb import SRAweb

from bloodmark.archive.web import Service, TransientError, unexpected
from bloodmark.errors import InputError, listed
from bloodmark.settings.archive import ArchiveSettings

T = TypeVar("T")
PAGE = 500
MAX_RECORDS = 20_000


class Ncbi(SRAweb):
    """pysradb's own requests have no timeout, and take some errors for data."""

    def __init__(self, settings: ArchiveSettings) -> None:
        super().__init__()
        key = os.environ.get("NCBI_API_KEY")
        self.identity = {"tool": "bloodmark", **({"api_key": key} if key else {})}
        self.eutils = Service(settings.eutils_url, 10 if key else 3, settings)

    def get_esummary_response(self, db: str, term: list[str], usehistory: str = "y") -> dict[str, Any]:
        records = {}
        for page in self.pages("esummary", "gds" if db == "geo" else db, term, "json", parse_summaries):
            records.update(page)
        return {"uids": list(records), **records} if records else {}

    def packages(self, accessions: list[str]) -> Iterator[ElementTree.Element]:
        """The full record of each experiment that a search for the accessions finds."""
        for page in self.pages("efetch", "sra", accessions, "xml", parse_packages):
            yield from page

    def pages(
        self, utility: str, db: str, accessions: list[str], form: str, parse: Callable[..., T]
    ) -> Iterator[T]:
        what = f"Looking up {listed(accessions, 3)} at NCBI"

        def ask(name: str, parser: Callable[[bytes], Any], **fields: object) -> Any:
            # By POST: long lists do not fit an address, and the key stays out of messages.
            data = {"db": db, **self.identity, **fields}
            return self.eutils.ask("POST", f"/{name}.fcgi", parser, what, data=data)

        count, history = ask(
            "esearch", parse_search, term=" OR ".join(accessions), usehistory="y", retmode="json"
        )
        if count > MAX_RECORDS:
            raise InputError(
                f"{what}: {count:,} records match, and the limit is {MAX_RECORDS:,}. Name the runs that "
                "you need, or export them from NCBI's Run Selector and use that table as the sheet."
            )
        for start in range(0, count, PAGE):
            size = min(PAGE, count - start)
            yield ask(
                utility, partial(parse, size=size), **history, retstart=start, retmax=PAGE, retmode=form
            )


def parse_search(body: bytes) -> tuple[int, dict[str, str]]:
    try:
        result = json.loads(body)["esearchresult"]
        count = int(result["count"])
        return count, {"query_key": result["querykey"], "WebEnv": result["webenv"]} if count else {}
    except (ValueError, KeyError, TypeError) as error:
        raise unexpected(body) from error


def parse_summaries(body: bytes, size: int) -> dict[str, Any]:
    try:
        result = json.loads(body)["result"]
        records = {uid: result[uid] for uid in result["uids"] if "error" not in result[uid]}
    except (ValueError, KeyError, TypeError) as error:
        raise unexpected(body) from error
    check_whole(len(records), size)
    return records


def parse_packages(body: bytes, size: int) -> list[ElementTree.Element]:
    try:
        packages = ElementTree.fromstring(body).findall("EXPERIMENT_PACKAGE")
    except ElementTree.ParseError as error:
        raise unexpected(body) from error
    if not packages:
        raise unexpected(body)
    check_whole(len(packages), size)
    return packages


def check_whole(received: int, expected: int) -> None:
    if received < expected:
        raise TransientError(f"the reply held {received} of {expected} records")
