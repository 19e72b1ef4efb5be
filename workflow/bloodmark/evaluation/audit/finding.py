"""What every check returns."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["ok", "caution", "invalid"]
WORST_FIRST: tuple[Level, ...] = ("invalid", "caution", "ok")
# Each group is in order of weight: what could make a score false comes before what makes it less useful.
STUDY_CHECKS = (
    "technical_factor",
    "qc_factor",
    "label_swap",
    "replicates",
    "haemolysis",
    "covariate",
    "subjects",
)
SCORE_CHECKS = (
    *("grouped_score", "permutation", "baselines", "optimism_gap", "predictive_values", "calibration"),
    *("model_comparison", "learning_curve"),
)


class Finding(NamedTuple):
    check: str
    level: Level
    message: str


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    checks = STUDY_CHECKS + SCORE_CHECKS
    return sorted(findings, key=lambda f: (WORST_FIRST.index(f.level), checks.index(f.check)))


def caution_if(condition: bool) -> Level:
    return "caution" if condition else "ok"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def joined(words: Iterable[str], last: str = "and") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.2f} (95% interval {low:.2f} to {high:.2f})"
