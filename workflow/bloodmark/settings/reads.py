"""How reads are trimmed and turned into features."""

from dataclasses import fields
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from bloodmark.errors import InputError
from bloodmark.reads.kits import check_adapter, check_kit
from bloodmark.reads.options import Counting, Trimming
from bloodmark.settings.base import Settings


class ReadSettings(Settings):
    engine: Literal["builtin", "tools"] = "builtin"
    """`tools` trims with FastQC, Trimmomatic, Biopython and seqkit."""
    kit: str = Trimming.kit
    """The library kit, such as `nextflex_v3`, for samples whose row names none. Left empty, each file's layout is
    found from its reads. `none` declares reads with no adapter."""
    adapter: str = Trimming.adapter
    """The 3' adapter, in place of the kit's or the one found. A sheet's `kit` or `adapter` comes first."""
    random_5p: int | None = Field(Trimming.random_5p, ge=0, le=100)
    """Bases to cut from the start of each read, in place of the kit's or those found."""
    random_3p: int | None = Field(Trimming.random_3p, ge=0, le=100)
    """Bases to cut before the adapter, in place of the kit's or those found."""
    umi_length: int | None = Field(Trimming.umi_length, ge=0, le=15)
    """The length of a UMI that follows the adapter, in place of the kit's or the one found."""
    quality: int = Field(Trimming.quality, ge=0, le=60)
    """The Phred cutoff for trimming 3' ends, as in cutadapt's `-q`. 0 trims nothing."""
    min_length: int = Field(Trimming.min_length, ge=1, le=100_000)
    """Shorter inserts are dropped."""
    max_length: int | None = Field(Trimming.max_length, ge=1, le=1_000_000)
    """Longer inserts are dropped. 26 keeps little but miRNAs."""
    first: float | None = Field(Trimming.first, gt=0, le=1e15)
    """Read only the start of each run: this many raw reads or, below 1, this fraction of them."""
    features: Literal["kmers", "sequences", "molecules"] = "kmers"
    """What is counted: stranded k-mers, each distinct insert, or the named small RNAs of `counts/`."""
    k: int = Field(Counting.k, ge=3, le=31)
    """The length of the k-mers."""
    count: Literal["auto", "reads", "molecules"] = "auto"
    """`molecules` counts each UMI of an insert once. `auto` does so if every sample has a whole UMI in at least
    90% of the reads that reach its adapter."""
    max_features: int = Field(Counting.max_features, ge=1)
    """Each sample keeps at most this many features: those above the lowest count that allows it. The default holds
    every 9-mer; for `sequences` it is 50,000. Named molecules are all kept."""

    @model_validator(mode="before")
    @classmethod
    def keep_fewer_sequences(cls, given: Any) -> Any:
        """Most sequences are errors that no other library holds, and each would be a column of the matrix."""
        is_sequences = isinstance(given, dict) and given.get("features") == "sequences"
        return {"max_features": 50_000} | given if is_sequences else given

    @field_validator("kit", "adapter")
    @classmethod
    def check_names(cls, given: str, info: Any) -> str:
        try:
            (check_kit if info.field_name == "kit" else check_adapter)(given)
        except InputError as error:
            raise ValueError(str(error)) from None
        return given

    @model_validator(mode="after")
    def check_numbers(self) -> Self:
        if self.first and self.first >= 1 and (self.first == 1 or not self.first.is_integer()):
            raise ValueError(
                f"first is {self.first:g}: give a number of reads or a fraction below 1, or leave it out to read all"
            )
        shortest = max(self.min_length, self.k if self.features == "kmers" else 0)
        if self.max_length and self.max_length < shortest:
            raise ValueError(f"max_length is {self.max_length}, but min_length and k need {shortest} or more")
        return self

    def trimming(self, kit: str = "", adapter: str = "") -> Trimming:
        """For a sample whose row of the sheet names this kit or adapter."""
        chosen = {field.name: getattr(self, field.name) for field in fields(Trimming)}
        # The kit goes by the table's name, so that respelling it in the sheet rereads nothing.
        own: dict[str, Any] = {"kit": check_kit(kit), "adapter": check_adapter(adapter)}
        return Trimming(**chosen | (own if any(own.values()) else {"kit": check_kit(self.kit)}))
