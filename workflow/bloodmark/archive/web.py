"""Requests to public archives: paced, with a timeout, and tried again when they fail."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import requests
import urllib3

from bloodmark.errors import InputError
from bloodmark.settings.archive import ArchiveSettings

T = TypeVar("T")
MAX_WAIT = 300


class TransientError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class WebPageError(TransientError):
    """A page came in place of a file: a passing error, or the listing of a folder that has the file's name."""


class NotServedError(InputError):
    """The server answers, but does not give what was asked for."""


class Backoff:
    """Counts failures in a row, and waits longer after each."""

    def __init__(self, what: str, settings: ArchiveSettings) -> None:
        self.what, self.settings = what, settings
        self.failures = 0

    def wait_or_give_up(self, fault: TransientError) -> None:
        self.failures += 1
        if self.failures >= self.settings.attempts:
            error = NotServedError if isinstance(fault, WebPageError) else InputError
            raise error(
                f"{self.what}: gave up at attempt {self.failures}: {fault}. "
                "Check the connection, then repeat the command; finished work is kept."
            ) from fault
        wait = min(max(fault.wait, self.settings.backoff * 2 ** (self.failures - 1)), MAX_WAIT)
        print(f"{self.what}: {fault}; trying again in {wait:g} s", file=sys.stderr)
        time.sleep(wait)


def retry(attempt: Callable[[], T], what: str, settings: ArchiveSettings) -> T:
    backoff = Backoff(what, settings)
    while True:
        try:
            return attempt()
        except TransientError as fault:
            backoff.wait_or_give_up(fault)


@contextmanager
def connection_faults() -> Iterator[None]:
    try:
        yield
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError) as error:
        raise TransientError("the server fell silent") from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise TransientError(f"the connection failed ({error})") from error


def check_status(response: requests.Response, what: str) -> None:
    answer = f"the server answered {response.status_code} {response.reason}"
    if response.status_code in (408, 429) or response.status_code >= 500:
        wait = response.headers.get("Retry-After", "")
        raise TransientError(answer, int(wait) if wait.isdecimal() else 0)
    # NCBI reports a timeout of its own servers as a bad request.
    if response.status_code == requests.codes.bad_request and b"Status: Timeout" in next(
        response.iter_content(4096), b""
    ):
        raise TransientError(f"{answer}, after a timeout of its own")
    if not response.ok:
        raise NotServedError(f"{what}: {answer} for {response.url}. Check the address or the accession.")


class Service:
    """An API with a limit on requests a second."""

    def __init__(self, url: str, per_second: float, settings: ArchiveSettings) -> None:
        self.url, self.interval, self.settings = url, 1 / per_second, settings
        self.next_turn = 0.0

    def ask(self, method: str, path: str, parse: Callable[[bytes], T], what: str, **request: Any) -> T:
        """`parse` raises TransientError for an error that arrives with status 200."""

        def attempt() -> T:
            time.sleep(max(0, self.next_turn - time.monotonic()))
            self.next_turn = time.monotonic() + self.interval
            with connection_faults():
                response = requests.request(method, self.url + path, timeout=self.settings.timeout, **request)
            check_status(response, what)
            return parse(response.content)

        return retry(attempt, what, self.settings)


def unexpected(body: bytes) -> TransientError:
    start = " ".join(body[:200].decode(errors="replace").split())
    return TransientError(f"the reply was not the data asked for, but {start!r}")
