"""Phrases that messages and the report share."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def joined(words: Iterable[str], last: str = "and") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def with_interval(value: float, low: float, high: float, lead: str = "95% interval ") -> str:
    return f"{value:z.2f} ({lead}{low:z.2f} to {high:z.2f})"


def shortened(name: str, most: int = 30) -> str:
    """Cut in the middle, since names often differ only at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
