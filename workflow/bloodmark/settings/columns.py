"""The sheet's reserved columns."""

from bloodmark.settings.base import Settings


class Columns(Settings):
    sample: str | None = None
    """Each sample's id. Rows that repeat it are its lanes or runs."""
    label: str | None = None
    """The class to predict."""
    reads: str | None = None
    """A file of reads, relative to the sheet."""
    run: str | None = None
    """An SRA or ENA run accession."""
    subject: str | None = None
    """The person or animal. Their samples stay on one side of every split."""
    batch: str | None = None
    """The batch in which the sample was measured."""
    split: str | None = None
    """`train` or `test`."""
    kit: str | None = None
    """The library kit; detected from the reads if empty."""
    study: str | None = None
    """The cohort that the sample comes from. With two or more, each is [held out in turn](external_validation.md)."""
