"""Reference files that name biomarkers."""

from bloodmark.study.settings.base import InputFile, Settings


class AnnotationSettings(Settings):
    fasta: InputFile | None = None
    """Named sequences, such as miRBase's `mature.fa`."""
    gene_sets: InputFile | None = None
    """A GMT file, to test each signature for enrichment."""
    probe_map: InputFile | None = None
    """A table of probe ids and gene symbols."""
