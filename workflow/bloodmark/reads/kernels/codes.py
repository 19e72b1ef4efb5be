"""The numbers that the kernels and their callers agree on."""

# Why `scan_fastq` stopped.
INCOMPLETE, BAD_STRUCTURE, BAD_BASE, BAD_QUALITY = range(4)

# The places of `trim_reads`'s tally. The first four are the causes of a read's loss.
TALLIES = ("adapter_only", "too_short", "low_quality", "too_long", "kept_with_adapter", "quality_trimmed")
ADAPTER_ONLY, TOO_SHORT, LOW_QUALITY, TOO_LONG, KEPT_WITH_ADAPTER, QUALITY_TRIMMED = range(len(TALLIES))

PROFILE_LENGTH = 320  # positions that QC follows; a multiple of 64
NO_UMI = -1
