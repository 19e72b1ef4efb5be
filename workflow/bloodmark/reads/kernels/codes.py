"""The numbers that the kernels and their callers agree on."""

# Why `scan_fastq` stopped.
INCOMPLETE, BAD_STRUCTURE, BAD_BASE, BAD_QUALITY = range(4)

# The places of `trim_reads`'s tally. The four causes of a read's loss do not overlap. Clipped dimers are also
# counted as `adapter_only`, and poly-G and masked reads as `low_quality`.
LOSSES = ("adapter_only", "too_short", "low_quality", "too_long")
TALLIES = (*LOSSES, "clipped_dimers", "poly_g", "masked", "kept_with_adapter", "quality_trimmed")
ADAPTER_ONLY, TOO_SHORT, LOW_QUALITY, TOO_LONG, CLIPPED_DIMERS, POLY_G, MASKED = range(7)
KEPT_WITH_ADAPTER, QUALITY_TRIMMED = range(7, len(TALLIES))

# A dimer that lacks the adapter's first bases is known by the last of its first 21: 15 with one mismatch, or 12.
DIMER_SPAN, DIMER_PROBE, EXACT_PROBE = 21, 15, 12
WHOLE_ADAPTER = 10  # a read that shows this many of its bases is no artefact
PROFILE_LENGTH = 320  # positions that QC follows; a multiple of 64
NO_UMI = -1

# Matching inserts to a reference. A match's cost counts its differences in steps that no shift of its ends reaches.
DIFFERENCE, MIN_MATCHED, MAX_SHIFT = 64, 16, 4
UNKNOWN = ord("?")  # a base beside a mature RNA that no hairpin gives
