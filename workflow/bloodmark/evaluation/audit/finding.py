"""What every check returns."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["ok", "caution", "invalid"]
WORST_FIRST = ("invalid", "caution", "ok")


class Finding(NamedTuple):
    check: str
    level: Level
    message: str


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding.level))


def caution_if(condition: bool) -> Level:
    return "caution" if condition else "ok"


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.2f} (95% interval {low:.2f} to {high:.2f})"
