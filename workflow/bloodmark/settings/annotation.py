"""Reference files that name biomarkers."""

from typing import Self

from pydantic import Field, model_validator

from bloodmark.settings.archive import BaseUrl
from bloodmark.settings.base import InputFile, Settings


class AnnotationSettings(Settings):
    fasta: InputFile | None = None
    """Named sequences, such as miRBase's `mature.fa`."""
    mirbase: bool = False
    """Download miRBase's mature sequences to use as `fasta`."""
    mirbase_url: BaseUrl = "https://mirbase.org/download/mature.fa"
    """Where to get them, to pin a release or use a mirror."""
    species: str = "hsa"
    """miRBase's prefix for the organism. Its entries are preferred to those of other species."""
    gene_sets: InputFile | None = None
    """A GMT file, to test each signature for enrichment."""
    probe_map: InputFile | None = None
    """A table of probe ids and gene symbols."""
    signature_size: int = Field(200, ge=1)
    """How many top features make a model's signature. Those of `ft` and `adaboost_ft` are all that they use."""

    @model_validator(mode="after")
    def one_reference(self) -> Self:
        if self.fasta and self.mirbase:
            raise ValueError("`fasta` and `mirbase` each give the reference. Keep one.")
        return self
