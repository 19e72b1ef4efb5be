"""Finds a library's layout from its first reads."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from bloodmark.reads.blocks import Block, pack_text
from bloodmark.reads.ends import ANCHOR, LEAD, MANY_RNAS, End, added_3p, added_5p, is_rich_in_g
from bloodmark.reads.kits import Layout, kits
from bloodmark.reads.mirnas import MANY, find_mirnas
from bloodmark.reads.words import WordIndex

PROBE = 12  # adapter bases that identify it
SHORTEST_PROBE = 5  # at the end of a read that is too short for more
# The share of reads that must show an adapter. Trimmed files, known by their mixed lengths, keep a few.
RAW_SHARE, TRIMMED_SHARE, PARTIAL_SHARE = 0.01, 0.2, 0.25
ENOUGH_INSERTS = 500
LONGEST_SMALL_RNA = 80  # with its added bases; longer reads without an adapter are amplicons or the like
# What a layout rests on, as qc.tsv words it.
DECLARED, MIRNAS, LIKENESS, GUESS = "declared", "known miRNAs", "reads alike", "guess"
COHORT = "other libraries"


@dataclass(frozen=True)
class Measured:
    layout: Layout
    source: str
    is_certain: bool = False  # enough to refuse a declared kit


def suffice(reads: list[str]) -> bool:
    """Whether these reads show the layout as well as more of them would."""
    if not reads:
        return False
    if looks_trimmed(reads):
        return True
    places = probe_places(reads, adapter) if (adapter := known_adapter(reads)) else np.zeros(0)
    return bool(np.sum(places >= LEAD + ANCHOR) >= ENOUGH_INSERTS)


def looks_trimmed(reads: list[str]) -> bool:
    """A sequencer gives nearly all reads its full length, or a base or two less."""
    longest = max(map(len, reads))
    return sum(len(read) >= longest - 2 for read in reads) < 0.7 * len(reads)


def probe_places(reads: list[str], adapter: str) -> np.ndarray:
    """Where the adapter's start first occurs in each read, or -1."""
    return WordIndex([adapter[:PROBE]]).find(pack_text(reads))[0]


def partial_shares(reads: list[str], adapters: Iterable[str]) -> dict[str, float]:
    """The share of the reads that end in each adapter's first bases."""
    ends = Counter(read[1 - PROBE :] for read in reads)
    shares = {}
    for adapter in adapters:
        starts = tuple(adapter[:length] for length in range(SHORTEST_PROBE, PROBE))
        shares[adapter] = sum(count for end, count in ends.items() if end.endswith(starts)) / len(reads)
    return shares


def shows_adapter(reads: list[str], adapter: str) -> bool:
    share = float(np.mean(probe_places(reads, adapter) >= 0))
    if looks_trimmed(reads):
        return share >= TRIMMED_SHARE
    # Reads of one amplicon may end in a few As, or hold a run of them.
    if is_poly_a(adapter):
        return share >= TRIMMED_SHARE
    return share >= RAW_SHARE or partial_shares(reads, [adapter])[adapter] >= PARTIAL_SHARE


def is_poly_a(adapter: str) -> bool:
    return set(adapter[:8]) == {"A"}


def known_adapter(reads: list[str]) -> str:
    """The adapter that most often comes first. QIAseq and poly(A) reads also hold NEBNext's, further on."""
    long_tail, short_tail = kits()["smarter"].adapter, kits()["cats"].adapter
    ligated = {kit.adapter[:PROBE]: kit.adapter for kit in kits().values() if len(kit.adapter) >= PROBE}
    index, block = WordIndex(ligated), pack_text(reads)
    (places, numbers), tails = index.find(block), WordIndex([short_tail]).find(block)[0]
    is_tailed = (tails >= 0) & ((tails < places) | (places < 0))
    shares = np.bincount(numbers[(places >= 0) & ~is_tailed], minlength=len(ligated)) / len(reads)
    votes = {adapter: shares[index.words.index(probe)] for probe, adapter in ligated.items()}
    votes[short_tail] = is_tailed.mean()
    if max(votes.values()) < PARTIAL_SHARE:
        for adapter, share in partial_shares(reads, ligated.values()).items():
            votes[adapter] += share
    best = max(votes, key=lambda adapter: votes[adapter])
    if best == short_tail and np.mean(probe_places(reads, long_tail) >= 0) >= 0.9 * votes[best]:
        best = long_tail
    return best if shows_adapter(reads, best) else ""


def unknown_adapter(reads: list[str], known: str) -> str:
    """A sequence that follows many different inserts of small-RNA size, at many different places.

    It must come before the `known` one: long reads run on into Illumina's own adapters, and then into As.
    """
    distinct = list({read[:PROBE]: read for read in reads[:2000]}.values())[:500]
    if len(distinct) < MANY_RNAS:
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
    return adapter if varied and spread and 15 <= median(map(len, inserts)) <= 50 else ""


def unlisted_adapter(texts: list[str], counts: np.ndarray, known: Measured) -> str:
    """Sought past the bases before the insert, since a long fixed stretch of them would pass for an adapter."""
    skipped = known.layout.random_5p
    if not known.layout.adapter and known.source != MIRNAS:
        first = added_5p(pack_text(texts, counts), fixed_too=True)
        skipped = first.bases if first else 0
    return unknown_adapter([text[max(skipped - 4, 0) :] for text in texts[:2000]], known.layout.adapter)


def shared_start(texts: list[str]) -> str:
    shared = ""
    while letters := Counter(text[len(shared)] for text in texts if len(text) > len(shared)):
        letter, count = letters.most_common(1)[0]
        if count < max(0.9 * letters.total(), 10):
            break
        shared += letter
    return shared


def has_umi(reads: list[str], adapter: str) -> bool:
    """False where the bases after the adapter are the same throughout, since the UMI was cut out already."""
    after = Counter(rest[:6] for read in reads if len(rest := read.partition(adapter)[2]) >= 6)
    return after.total() < 50 or max(after.values()) < 0.9 * after.total()


def before_adapter(reads: Block, texts: list[str], adapter: str) -> Block:
    """The reads that show the adapter, up to it. Without an adapter, all of them."""
    if not adapter:
        return reads
    # Random bases and RNAs hold a shorter probe by chance.
    places = WordIndex([adapter[:10]]).find(reads)[0]
    starts = tuple(adapter[:length] for length in range(SHORTEST_PROBE, 10))
    for i in np.flatnonzero(places < 0).tolist():
        if texts[i].endswith(starts):
            places[i] = len(texts[i]) - max(len(start) for start in starts if texts[i].endswith(start))
    return replace(reads, lengths=places).take(places >= 0)


def unanchored_ends(inserts: Block, fixed_too: bool) -> tuple[End | None, End | None]:
    start = added_5p(inserts, fixed_too)
    return start, added_3p(inserts, start.bases if start else 0, fixed_too)


def is_sorted(reads: list[str]) -> bool:
    """The first reads of a file in alphabetical order all start alike."""
    steps = [one < other for one, other in pairwise(reads) if one != other]
    return sum(steps) > 0.9 * len(steps)


def has_extra_base(inserts: Block) -> bool:
    """Whether different RNAs all start with one base, which RealSeq's adapter leaves."""
    long = inserts.take(inserts.lengths >= LEAD + ANCHOR).sequences()
    distinct = {insert[LEAD : LEAD + ANCHOR]: insert for insert in long}.values()
    if len(distinct) < 50:
        return False
    first, second = (max(Counter(insert[i] for insert in distinct).values()) / len(distinct) for i in (0, 1))
    return first > 0.97 and second < 0.7


def measure(texts: list[str], counts: np.ndarray, adapter: str) -> Measured:
    """The layout of reads with this adapter, or with none."""
    inserts = before_adapter(pack_text(texts, counts), texts, adapter)
    qiaseq = kits()["qiaseq"]
    umi_length = qiaseq.umi_length if adapter == qiaseq.adapter and has_umi(texts, adapter) else 0
    found = by_mirnas(inserts, texts, adapter) or by_likeness(inserts, texts, adapter)
    return replace(found, layout=replace(found.layout, umi_length=umi_length))


def by_mirnas(inserts: Block, texts: list[str], adapter: str) -> Measured | None:
    hits = find_mirnas(inserts)
    if (start := hits.usual_offset()) is None:
        return None
    hits = hits.where(hits.offsets == start)
    # Raw reads that show no adapter end where the run did, and not where their inserts do.
    end = (hits.usual_gap() or 0) if adapter or looks_trimmed(texts) else 0
    layout = Layout(adapter, start, end)
    return Measured(layout if hits.variety() >= MANY else nearest_kit(layout), MIRNAS, is_certain=True)


def by_likeness(inserts: Block, texts: list[str], adapter: str) -> Measured:
    is_small = bool(adapter) or (looks_trimmed(texts) and np.median(inserts.lengths) <= LONGEST_SMALL_RNA)
    fixed_too = is_small and not is_sorted(texts)
    first, last = unanchored_ends(inserts, fixed_too)
    start, end = (side.bases if side else 0 for side in (first, last))
    is_sharp = last is not None and last.is_clear and last.rnas >= MANY_RNAS
    if not is_small and not (start and end):  # an amplicon's primer can be degenerate at one end
        start = end = 0
    if end <= 2 and not start and not is_sharp:  # cells add a base or two to many RNAs
        end = 0
    if is_poly_a(adapter):
        # Tailing goes with template switching, whose added bases are mostly G, and so neither random nor fixed.
        for added in sorted(kit.random_5p for kit in kits().values() if is_poly_a(kit.adapter)):
            if 0 < added - start <= 4 and not (
                first and first.is_clear and not is_rich_in_g(inserts, start, added)
            ):
                start = added
        return Measured(Layout(adapter, start, end if is_sharp else 0), LIKENESS if first else GUESS)
    if fixed_too and adapter == kits()["realseq"].adapter and not start and has_extra_base(inserts):
        start = kits()["realseq"].random_5p
    layout = Layout(adapter, start, end)
    if start and not is_sharp:
        layout = nearest_kit(layout, any_3p=last is None or not (last.bases or last.is_clear))
    if first is None or (last is None and not start):
        return Measured(layout, GUESS)
    return Measured(layout, LIKENESS, first.is_clear and (last is None or last.is_clear))


def nearest_kit(layout: Layout, any_3p: bool = False) -> Layout:
    """RNAs vary at their 3' ends by nature, which blurs where added bases start. A listed kit settles it."""
    for kit in kits().values():
        is_alike = (kit.adapter[:PROBE], kit.random_5p) == (layout.adapter[:PROBE], layout.random_5p)
        if is_alike and (any_3p or abs(layout.random_3p - kit.random_3p) <= 1):
            return replace(layout, random_3p=kit.random_3p)
    return layout
