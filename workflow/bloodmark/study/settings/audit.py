"""How hard the audit looks."""

from typing import Annotated

from pydantic import Field

from bloodmark.study.settings.base import OneOrMore, Settings


class AuditSettings(Settings):
    permutations: int = Field(99, ge=0)
    """The most label permutations to try; 0 turns the test off."""
    technical: Annotated[list[str], OneOrMore] = []
    """Sheet columns that describe the lab work, such as `lane`."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The share of positives where the test would be used."""
