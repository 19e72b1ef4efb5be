"""From reads to inserts, in cutadapt's order: quality, adapter, random ends, length."""

from bloodmark.reads.kernels import codes
from bloodmark.reads.kernels.adapters import SEED, compare, find_adapter, seed_hits
from bloodmark.reads.kernels.kmers import base_code
from bloodmark.reads.kernels.vectors import (
    INTS,
    TEXT,
    WORDS,
    add_bytes,
    count_bits,
    equal_to,
    first_bits,
    helper,
)

G, N = b"GN"


def sum_qualities(text: TEXT, qualities: WORDS, lengths: WORDS, reads: int, sums: INTS, ends: WORDS) -> int:
    """Add up the quality letters at each position, and count the reads that end at each."""
    for read in range(reads):
        length, done = min(lengths[read], codes.PROFILE_LENGTH), 0
        ends[length] += 1
        while done < length:
            add_bytes(text, qualities[read] + done, min(length - done, 64), sums, done)
            done += 64
    return 0


@helper
def good_length(text: TEXT, quality: int, length: int, cutoff: int) -> int:
    """BWA's rule: cut the end whose qualities fall furthest below the cutoff in sum."""
    kept, deficit, worst = length, 0, 0
    while length > 0 and deficit >= 0:
        length -= 1
        deficit += cutoff - text[quality + length]
        if deficit > worst:
            kept, worst = length, deficit
    return kept


@helper
def unpadded(text: TEXT, start: int, length: int) -> int:
    """Without the run of Ns with which bcl2fastq fills up a read that it trimmed."""
    kept = length
    while kept and text[start + kept - 1] == N:
        kept -= 1
    return kept if length - kept > 1 else length


@helper
def umi_code(text: TEXT, at: int, length: int) -> int:
    umi, seen = 0, 0
    for i in range(length):
        code = base_code(text[at + i])
        umi, seen = umi << 2 | code, seen | code
    return codes.NO_UMI if seen > 3 else umi


@helper
def holds_probe(text: TEXT, start: int, length: int, added: int, probe: TEXT) -> bool:
    """Whether it comes too early to follow an RNA."""
    if not probe[0]:
        return False
    reach = min(length, added + codes.DIMER_SPAN + codes.WHOLE_ADAPTER)
    exact, skipped = first_bits(reach + 1 - codes.EXACT_PROBE), codes.DIMER_PROBE - codes.EXACT_PROBE
    for at in (0, SEED, codes.EXACT_PROBE - SEED):
        exact &= seed_hits(text, start + at, probe, skipped + at)
    return exact != 0 or compare(text, start, reach, probe, codes.DIMER_PROBE) + codes.DIMER_PROBE <= reach


@helper
def artefact(text: TEXT, start: int, length: int, added: int, probe: TEXT, primer: TEXT) -> int:
    """The tally of a read that holds no RNA, or 0. `added` counts the layout's bases around the insert."""
    seen = min(length, 64)
    if seen and count_bits(equal_to(text, start, N) & first_bits(seen)) == seen:
        return codes.MASKED
    # Two-colour instruments read no signal as G.
    seen = min(length - added, 64)
    if (
        seen >= codes.EXACT_PROBE
        and 10 * count_bits(equal_to(text, start + added, G) & first_bits(seen)) >= 9 * seen
    ):
        return codes.POLY_G
    is_dimer = holds_probe(text, start, length, added, probe) or holds_probe(
        text, start, length, added, primer
    )
    return codes.CLIPPED_DIMERS if is_dimer else 0


def find_artefacts(
    text: TEXT, starts: WORDS, lengths: WORDS, reads: int, added: int, probe: TEXT, primer: TEXT, found: WORDS
) -> int:
    for read in range(reads):
        found[read] = artefact(text, starts[read], lengths[read], added, probe, primer)
    return 0


def trim_reads(
    text: TEXT,
    starts: WORDS,
    lengths: WORDS,
    qualities: WORDS,
    counts: WORDS,
    reads: int,
    cutoff: int,
    adapter: TEXT,
    adapter_size: int,
    probe: TEXT,
    primer: TEXT,
    random_5p: int,
    random_3p: int,
    umi_length: int,
    shortest: int,
    longest: int,
    column: WORDS,
    umis: WORDS,
    tally: WORDS,
    insert_lengths: WORDS,
) -> int:
    """Count the reads that are kept, and move their inserts to the front of `starts`, `lengths` and `counts`.

    `cutoff` is a quality letter, or 0 to leave `qualities` unread.
    """
    kept = 0
    for read in range(reads):
        start, raw, count = starts[read], lengths[read], counts[read]
        good = good_length(text, qualities[read], raw, cutoff) if cutoff else raw
        good = unpadded(text, start, good)
        end = find_adapter(text, start, good, adapter, adapter_size, column) if adapter_size else good
        length = max(end - random_5p - random_3p, 0)
        tally[codes.QUALITY_TRIMMED] += count * (good < raw)
        is_suspect = good - end < codes.WHOLE_ADAPTER
        cause = artefact(text, start, raw, random_5p + random_3p, probe, primer) if is_suspect else 0
        insert_lengths[0 if cause else min(length, codes.PROFILE_LENGTH)] += count
        if cause:
            tally[cause] += count
            tally[codes.ADAPTER_ONLY if cause == codes.CLIPPED_DIMERS else codes.LOW_QUALITY] += count
        elif length > longest:
            tally[codes.TOO_LONG] += count
        elif length >= shortest:
            tally[codes.KEPT_WITH_ADAPTER] += count * (end < good)
            has_umi = umi_length > 0 and end < good and end + adapter_size + umi_length <= raw
            umis[kept] = umi_code(text, start + end + adapter_size, umi_length) if has_umi else codes.NO_UMI
            starts[kept], lengths[kept], counts[kept] = start + random_5p, length, count
            kept += 1
        elif end < good:
            tally[codes.TOO_SHORT if length else codes.ADAPTER_ONLY] += count
        else:
            tally[codes.LOW_QUALITY if raw - random_5p - random_3p >= shortest else codes.TOO_SHORT] += count
    return kept
