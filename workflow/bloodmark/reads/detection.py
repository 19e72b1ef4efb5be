"""Finds a library's layout from its first reads."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from bloodmark.reads.kits import Layout, kits

PROBE = 12  # adapter bases that identify it
SHORTEST_PROBE = 5  # at the end of a read that is too short for more
# The share of reads that must show an adapter. Trimmed files, known by their mixed lengths, keep a few.
RAW_SHARE, TRIMMED_SHARE, PARTIAL_SHARE = 0.01, 0.2, 0.25
# Reads that share these bases come from one RNA, so they also share any other base that is not random.
ANCHOR = slice(8, 20)
MIN_SHARING, MIN_SHARE = 8, 0.1  # among thousands of unlike reads, a few share an anchor by chance
RANDOM_AGREEMENT = 0.55  # two random bases agree a quarter of the time, and two true ones nearly always
ENOUGH_INSERTS = 500


def suffice(reads: list[str]) -> bool:
    """Whether these reads show the layout as well as more of them would."""
    if looks_trimmed(reads):
        return True
    places = probe_places(reads, adapter) if (adapter := known_adapter(reads)) else np.zeros(0)
    return bool(np.sum(places >= ANCHOR.stop) >= ENOUGH_INSERTS)


def looks_trimmed(reads: list[str]) -> bool:
    """A sequencer gives nearly all reads its full length, or a base or two less."""
    longest = max(map(len, reads))
    return sum(len(read) >= longest - 2 for read in reads) < 0.7 * len(reads)


def probe_places(reads: list[str], adapter: str) -> np.ndarray:
    """Where the adapter's start first occurs in each read, or -1."""
    probe = adapter[:PROBE]
    return np.array([read.find(probe) for read in reads])


def partial_share(reads: list[str], adapter: str) -> float:
    starts = tuple(adapter[:length] for length in range(SHORTEST_PROBE, PROBE))
    return sum(read.endswith(starts) for read in reads) / len(reads)


def shows_adapter(reads: list[str], adapter: str) -> bool:
    share = float(np.mean(probe_places(reads, adapter) >= 0))
    if looks_trimmed(reads):
        return share >= TRIMMED_SHARE
    # Reads of one amplicon may end in a few As, or hold a run of them.
    if is_poly_a(adapter):
        return share >= TRIMMED_SHARE
    return share >= RAW_SHARE or partial_share(reads, adapter) >= PARTIAL_SHARE


def is_poly_a(adapter: str) -> bool:
    return set(adapter[:8]) == {"A"}


def known_adapter(reads: list[str]) -> str:
    """The adapter that most often comes first. QIAseq and poly(A) reads also hold NEBNext's, further on."""
    text = "\n".join(reads)
    long_tail, short_tail = kits()["smarter"].adapter, kits()["cats"].adapter
    known = [
        adapter for adapter in dict.fromkeys(kit.adapter for kit in kits().values()) if adapter != long_tail
    ]
    present = [adapter for adapter in known if adapter and adapter[:PROBE] in text]
    votes = dict.fromkeys(filter(None, known), 0.0)
    if present:
        places = np.array([probe_places(reads, adapter) for adapter in present])
        places = np.where(places < 0, len(text), places)[:, (places >= 0).any(axis=0)]
        votes |= zip(
            present, np.bincount(places.argmin(axis=0), minlength=len(present)) / len(reads), strict=True
        )
    if max(votes.values()) < PARTIAL_SHARE:
        votes = {a: vote + (0 if is_poly_a(a) else partial_share(reads, a)) for a, vote in votes.items()}
    best = max(votes, key=lambda adapter: votes[adapter])
    if best == short_tail and np.mean(probe_places(reads, long_tail) >= 0) >= 0.9 * votes[best]:
        best = long_tail
    return best if shows_adapter(reads, best) else ""


def unknown_adapter(reads: list[str], known: str) -> str:
    """A sequence that follows many different inserts of small-RNA size, at many different places.

    It must come before the `known` one: long reads run on into Illumina's own adapters, and then into As.
    """
    distinct = list({read[:PROBE]: read for read in reads[:2000]}.values())[:500]
    if len(distinct) < 50 or looks_trimmed(reads):
        return ""
    if known:
        distinct = [read.partition(known[:PROBE])[0] for read in distinct]
    words = Counter(
        read[i : i + PROBE] for read in distinct for i in range(15, min(len(read) - PROBE + 1, 60))
    )
    if not words or words.most_common(1)[0][1] < 0.5 * len(distinct):
        return ""
    word = words.most_common(1)[0][0]
    halves = [read.partition(word) for read in distinct if word in read]
    before = shared_start([half[0][::-1] for half in halves])[::-1]
    adapter = (before + word + shared_start([half[2] for half in halves]))[:21]
    inserts = [half[0][: len(half[0]) - len(before)] for half in halves]
    lengths = Counter(map(len, inserts))
    # Amplicons also share stretches, but at one place, or after spacers with one sequence between.
    varied = max(Counter(insert[-8:] for insert in inserts).values()) < 0.2 * len(inserts)
    spread = max(lengths.values()) < 0.8 * len(inserts)
    return adapter if varied and spread and 15 <= median(map(len, inserts)) <= 45 else ""


def shared_start(texts: list[str]) -> str:
    shared = ""
    while letters := Counter(text[len(shared)] for text in texts if len(text) > len(shared)):
        letter, count = letters.most_common(1)[0]
        if count < max(0.9 * letters.total(), 10):
            break
        shared += letter
    return shared


def random_run(ends: list[str], groups: list[str], counts: np.ndarray) -> int | None:
    """How many of the first letters of `ends` are random within groups. None if too few reads share a group."""
    numbers: dict[str, int] = {}
    group = np.array([numbers.setdefault(name, len(numbers)) for name in groups], np.int64)
    sizes = np.bincount(group, counts)
    shared = sizes > 1
    if sizes[shared].sum() < max(MIN_SHARING, MIN_SHARE * sizes.sum()):
        return None
    letters = np.frombuffer("".join(ends).encode(), np.uint8).reshape(len(ends), -1)
    # Every RNA has a say, so that one abundant oddity cannot decide.
    weights = np.sqrt(sizes[shared] - 1)
    agreement = []
    for column in letters.T:
        alike = sum(np.bincount(group, counts * (column == base))[shared] ** 2 for base in b"ACGTN")
        of_pairs = (alike - sizes[shared]) / (sizes[shared] * (sizes[shared] - 1))
        agreement.append(np.average(of_pairs, weights=weights))
    # Ligases prefer some outermost bases strongly, so a run is judged by its mean and its innermost base.
    runs = [
        n
        for n in range(1, len(agreement) + 1)
        if max(agreement[n - 1], np.mean(agreement[:n])) < RANDOM_AGREEMENT
    ]
    return max(runs, default=0)


def random_ends(inserts: list[str], counts: np.ndarray) -> tuple[int | None, int | None]:
    """The random bases at each end; None where too few reads are alike to tell."""
    usable = [i for i, insert in enumerate(inserts) if len(insert) >= ANCHOR.stop]
    inserts, counts = [inserts[i] for i in usable], counts[usable].astype(float)
    anchors = [insert[ANCHOR] for insert in inserts]
    start = random_run([insert[: ANCHOR.start] for insert in inserts], anchors, counts)
    # A random 3' end is as long as the 5' one, as a rule, and must lie beyond the anchor to be seen.
    longer = [i for i, insert in enumerate(inserts) if len(insert) >= ANCHOR.stop + (start or 0)]
    alike = [f"{anchors[i]}{len(inserts[i])}" for i in longer]
    end = random_run([inserts[i][: -ANCHOR.start - 1 : -1] for i in longer], alike, counts[longer])
    # Cells add a base or two to many miRNAs. Eight unlike bases are unlike RNAs with the same anchor.
    if start == ANCHOR.start and end in (None, 0, ANCHOR.start):
        return 0, end and 0
    return start, 0 if end in (1, 2) and not start else end


def has_extra_base(inserts: list[str]) -> bool:
    """Whether different RNAs all start with one base, which RealSeq's adapter leaves."""
    distinct = {insert[ANCHOR]: insert for insert in inserts if len(insert) >= ANCHOR.stop}.values()
    # The start of a file in alphabetical order is all A too.
    if len(distinct) < 50 or sum(a <= b for a, b in pairwise(inserts)) > 0.9 * len(inserts):
        return False
    first, second = (max(Counter(insert[i] for insert in distinct).values()) / len(distinct) for i in (0, 1))
    return first > 0.97 and second < 0.7


def has_umi(reads: list[str], adapter: str) -> bool:
    """False where the bases after the adapter are the same throughout, since the UMI was cut out already."""
    after = Counter(rest[:6] for read in reads if len(rest := read.partition(adapter)[2]) >= 6)
    return after.total() < 50 or max(after.values()) < 0.9 * after.total()


def measure(reads: list[str], counts: np.ndarray, adapter: str) -> tuple[Layout, bool]:
    """The layout of reads with this adapter, or with none, and whether enough reads showed the ends."""
    if is_poly_a(adapter):  # tailing goes with template switching, whose added bases are mostly G
        return Layout(adapter, kits()["smarter"].random_5p), False
    if adapter:
        at_end = (f"{adapter[:length]}$" for length in range(SHORTEST_PROBE, 8))
        found = list(map(re.compile("|".join([adapter[:8], *at_end])).search, reads))
        inserts = [match.string[: match.start()] for match in found if match]
        counts = counts[[match is not None for match in found]]
    else:
        inserts = reads
    start, end = random_ends(inserts, counts)
    if not adapter and not (start and end):  # an amplicon's primer can be degenerate at one end
        return Layout(), start is not None and end is not None
    if adapter == kits()["realseq"].adapter and not start and has_extra_base(inserts):
        start = kits()["realseq"].random_5p
    # RNAs vary at their 3' ends by nature, which blurs where the random bases start. A listed kit settles it.
    for kit in kits().values():
        if (
            start
            and (kit.adapter[:PROBE], kit.random_5p) == (adapter[:PROBE], start)
            and (end is None or abs(end - kit.random_3p) <= 1)
        ):
            return replace(kit, adapter=adapter), True
    qiaseq = kits()["qiaseq"]
    umi_length = qiaseq.umi_length if adapter == qiaseq.adapter and has_umi(reads, adapter) else 0
    return Layout(adapter, start or 0, end or 0, umi_length), start is not None and end is not None
