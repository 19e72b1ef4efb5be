"""Work on several libraries at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Row = TypeVar("Row")


def in_turns(
    rows_of: Callable[[Any], list[Row]], samples: Sequence[Any], ahead: int, threads: int
) -> Iterator[Row]:
    """Every sample's rows, with no more than `ahead` samples in memory."""
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(samples), ahead):
            for rows in pool.map(rows_of, samples[start : start + ahead]):
                yield from rows
