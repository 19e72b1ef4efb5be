"""The one exception for mistakes that a user can mend, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Names the place, the cause and the cure. Shown without a traceback."""


def listed(names: Iterable[object], most: int = 10) -> str:
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or all of them."""
    by_case = {option.casefold(): option for option in known}
    close = get_close_matches(name.casefold(), by_case, n=1)
    return f"Did you mean {by_case[close[0]]!r}?" if close else f"Choose from {listed(by_case.values(), 20)}."
