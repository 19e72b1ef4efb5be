"""How reads are trimmed and turned into features."""

from typing import Literal

from pydantic import Field

from bloodmark.study.settings.base import Settings


class ReadSettings(Settings):
    engine: Literal["builtin", "tools"] = "builtin"
    """`tools` trims with FastQC, Trimmomatic, Biopython and seqkit."""
    k: int = Field(9, ge=3, le=31)
    """The length of the k-mers."""
    first: float | None = Field(None, gt=0)
    """Read only the start of each run: this many raw reads or, below 1, this fraction of them."""
