"""Sub-datasets cut from each sample's reads."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bloodmark.settings.base import OneOrMore, Settings

Size = Annotated[float, Field(ge=0.0001, le=1)]
MAX_ROWS_PER_SAMPLE = 100


def block_count(size: float) -> int:
    """floor(1 / size), with room for sizes such as 0.00016 whose inverse falls just short in binary."""
    return int(1 / size + 1e-9)


class FragmentSettings(Settings):
    size: Size = 1
    """Cut each sample's trimmed reads, in file order, into floor(1 / size) blocks."""
    use: Annotated[int, Field(ge=1)] | Literal["all"] = 1
    """The block to analyse, or `all` to train on every block as a row and pool predictions per sample."""
    sweep: Annotated[list[Size], OneOrMore] = []
    """Also score the sub-datasets of each of these sizes, and draw accuracy against depth."""
    sweep_blocks: int = Field(10, ge=1, le=MAX_ROWS_PER_SAMPLE)
    """The most sub-datasets of one size that the sweep scores, spread evenly from the first on."""

    @model_validator(mode="after")
    def check_use(self) -> Self:
        smallest = min([self.size, *self.sweep])
        if self.use == "all" and block_count(smallest) > MAX_ROWS_PER_SAMPLE:
            raise ValueError(
                f"`use: all` trains on at most {MAX_ROWS_PER_SAMPLE} fragments a sample, and size "
                f"{smallest:g} makes {block_count(smallest)}. Raise the size."
            )
        if self.use != "all" and self.use > self.blocks:
            raise ValueError(
                f"`use` is {self.use}, but size {self.size:g} makes only {self.blocks} block(s). "
                "Lower `use` or `size`."
            )
        return self

    @property
    def blocks(self) -> int:
        return block_count(self.size)

    @property
    def swept(self) -> dict[int, float]:
        """Each number of blocks in the sweep with its size, smallest fragments first. The whole is always in."""
        sizes = [*sorted(self.sweep), 1] if self.sweep else []
        return {block_count(size): size for size in sizes}

    def swept_blocks(self, blocks: int) -> list[int]:
        """Those of so many blocks that the sweep scores, counted from 1."""
        scored = blocks if self.use == "all" else min(blocks, self.sweep_blocks)
        return [1 + turn * blocks // scored for turn in range(scored)]

    @property
    def block_counts(self) -> set[int]:
        """Every number of blocks that reads must be cut into."""
        return {self.blocks, *self.swept} - {1}

    @property
    def needs_order(self) -> bool:
        return bool(self.block_counts)
