"""How hard the audit looks."""

from typing import Annotated

from pydantic import Field

from bloodmark.settings.base import OneOrMore, Settings


class AuditSettings(Settings):
    permutations: int | None = Field(None, ge=0, le=100_000)
    """The most label permutations to try; 0 turns the test off. By default 99, or 24 where fits are slow."""
    technical: Annotated[list[str], OneOrMore] = []
    """Sheet columns that describe the lab work, such as `lane`. Batch, kit, study and instrument always do."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The share of positives where the test would be used, for its predictive values and decision curves."""
    clinical: Annotated[list[str], OneOrMore] = []
    """Sheet columns that a clinician already knows, for the [gain over them](external_validation.md#gain-over-clinical-columns). By default age and sex."""  # noqa: E501
