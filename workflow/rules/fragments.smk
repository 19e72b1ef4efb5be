"""Sub-datasets cut from each sample's reads."""


def matrix_of(wildcards):
    """The rows that an analysis works on: whole samples, one block of each, or every block."""
    fragments = analysis_of(wildcards).fragments
    return MATRIX if fragments.blocks == 1 else f"work/fragments/{fragments.blocks}/{fragments.use}"
