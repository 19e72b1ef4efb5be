"""Reference files that name small RNAs and biomarkers."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from bloodmark.settings.archive import BaseUrl
from bloodmark.settings.base import InputFile, OneOrMore, Settings


class AnnotationSettings(Settings):
    fasta: Annotated[list[InputFile], OneOrMore] | None = None
    """One or more files of named sequences, such as miRBase's `mature.fa` and `hairpin.fa`. They come before the
    shipped human small RNAs."""
    shipped: bool | None = None
    """Whether to use the shipped small RNAs too. Left empty, all are used, but for their miRNAs if `fasta` holds
    100 or more of its own."""
    mirbase: bool = False
    """Download miRBase's mature sequences to use as `fasta`."""
    mirbase_url: BaseUrl = "https://mirbase.org/download/mature.fa"
    """Where to get them, to pin a release or use a mirror."""
    species: str = "hsa"
    """miRBase's prefix for the organism. A file of more than ten species gives only its entries."""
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
