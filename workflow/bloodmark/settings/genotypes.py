"""How HLA and KIR types are read."""

from typing import Annotated, Literal

from pydantic import Field

from bloodmark.settings.base import OneOrMore, Settings


class GenotypeSettings(Settings):
    resolution: int = Field(2, ge=1, le=4)
    """The most fields of an allele to keep: 1 gives `A*02`, 2 gives `A*02:01`."""
    loci: Annotated[list[str], OneOrMore] = []
    """Read only these loci and KIR genes, such as `[A, DRB1, KIR2DL1]`. Without it, all are read."""
    codes: Annotated[list[str], OneOrMore] = []
    """Loci whose values are plain codes, to be taken as written: `2012` then does not mean `20:12`."""
    single_allele: Literal["untyped", "homozygous"] = "untyped"
    """What one allele beside an empty cell or `-` means: that the other is unknown, or the same."""
    haplotypes: dict[str, list[str]] = {}
    """Named sets of alleles, such as `{risk: [A*30, B*18]}`, whose carriers the report counts and scores."""
