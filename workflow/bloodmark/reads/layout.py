"""How to read a file: what its first reads show, checked against what the user declared."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, takewhile
from pathlib import Path

import numpy as np

from bloodmark.errors import InputError, listed
from bloodmark.reads import detection
from bloodmark.reads.blocks import Block
from bloodmark.reads.files import COLLAPSED, ReadFile, open_reads
from bloodmark.reads.kits import Layout, check_adapter, check_kit, kits
from bloodmark.reads.options import Trimming
from bloodmark.reads.parts import numbered_parts
from bloodmark.reads.prefix import reads_wanted

SAMPLED_READS = 5000
# For a file that starts with little but dimers or failed reads: about one in five of its first 200,000.
MORE_BLOCKS, READS_PER_BLOCK = 16, 2500
MIN_TO_CONTRADICT = 20
SOLEXA_LOWEST, PHRED33_HIGHEST, PHRED64_HIGHEST = ";", "Z", "k"


@dataclass(frozen=True)
class FileStart:
    form: str
    layout: Layout
    phred_offset: int | None  # None without qualities
    sra_lite: bool
    note: str = ""
    source: str = detection.DECLARED


def in_parts(file: ReadFile, blocks: Iterator[Block]) -> Iterator[tuple[int, Block]]:
    """Collapsed reads are in no library's order."""
    return ((0, block) for block in blocks) if file.form == COLLAPSED else numbered_parts(blocks)


def laid_out(
    file: ReadFile, start: FileStart, trimming: Trimming, threads: int = 1
) -> Generator[tuple[FileStart, Block], None, None]:
    """The wanted reads, each with the layout of its part of the file."""
    wanted, current = reads_wanted(file, trimming.first), 0
    with closing(file.blocks(threads)) as blocks:
        for part, block in in_parts(file, blocks):
            if part != current:
                current, start = part, borrowing(inspect_file(file.path, trimming, part, start), [start])
            if wanted is not None and len(block) >= wanted:
                yield start, block.take(slice(wanted))
                return
            wanted = wanted and wanted - len(block)
            yield start, block


def borrowing(start: FileStart, others: Sequence[FileStart]) -> FileStart:
    """Reads that are too few to show their layout take that of the sample's others with the same adapter."""
    shown = (o for o in others if o.source != detection.GUESS and o.layout.adapter == start.layout.adapter)
    lender = next(shown, None) if start.source == detection.GUESS else None
    return replace(start, layout=lender.layout, note=lender.note, source=lender.source) if lender else start


def inspect_files(
    files: Sequence[ReadFile], trimming: Trimming, cohort: Sequence[Path] = ()
) -> list[FileStart]:
    """`cohort` are files of other samples, which are opened only if one of these cannot show its own layout."""
    starts = [inspect_file(file.path, trimming) for file in files]
    starts = [borrowing(start, starts) for start in starts]
    if not any(start.source == detection.GUESS and start.layout.adapter for start in starts):
        return starts
    others = []
    for path in cohort:
        with suppress(InputError):  # that sample's own job says what is wrong
            others.append(inspect_file(path, trimming))
    return [as_the_cohort(start, others) for start in starts]


def as_the_cohort(start: FileStart, others: Sequence[FileStart]) -> FileStart:
    """Studies mix kits, so a guess gives way only if all the others with its adapter show one layout."""
    shown = {
        o.layout for o in others if o.source != detection.GUESS and o.layout.adapter == start.layout.adapter
    }
    if start.source != detection.GUESS or len(shown) != 1:
        return start
    return replace(start, layout=shown.pop(), note="", source=detection.COHORT)


def inspect_file(path: Path, trimming: Trimming, part: int = 0, before: FileStart | None = None) -> FileStart:
    """`before` is the part before, which stands unless this one shows a layout of its own."""
    file = open_reads(path)
    with closing(file.blocks()) as stream:
        numbered = dropwhile(lambda pair: pair[0] < part, in_parts(file, stream))
        blocks = (block for _, block in numbered)
        first = next(blocks, None)
        if first is None:
            raise InputError(f"{path} holds no reads. Take its row out of the sheet, or replace the file.")
        has_qualities = first.qualities is not None
        reads, counts, letters = spread(first, SAMPLED_READS)
        if not detection.suffice(reads):
            # A part of failed reads shows no layout, and takes that of the next.
            own = takewhile(lambda pair: pair[0] == part or not shows_layout(reads), numbered)
            for _, block in islice(own, MORE_BLOCKS):
                more_reads, more_counts, more_letters = spread(block, READS_PER_BLOCK)
                reads, counts = reads + more_reads, np.append(counts, more_counts)
                letters += more_letters
    if before and not shows_layout(reads):
        return before
    layout, note, source = choose_layout(file, reads or [""], counts if reads else np.ones(1, int), trimming)
    if not has_qualities:
        return FileStart(file.form, layout, None, False, note, source)
    present = [chr(code) for code in np.flatnonzero(np.bincount(np.frombuffer(letters.encode(), np.uint8)))]
    # Some instruments pass Q50, and long reads reach Q93, so only letters between those are taken as Phred+64.
    is_64 = bool(present) and present[0] >= SOLEXA_LOWEST and PHRED33_HIGHEST < present[-1] <= PHRED64_HIGHEST
    return FileStart(file.form, layout, 64 if is_64 else 33, present in (["?"], ["$", "?"]), note, source)


def spread(block: Block, most: int) -> tuple[list[str], np.ndarray, str]:
    """Evenly spaced reads and their counts, less padding and failed reads, and the quality letters of all."""
    sample = block.take(slice(None, None, -(-len(block) // most)))
    letters = "" if sample.qualities is None else "".join(sample.strings(sample.qualities))
    reads = [read.rstrip("N") for read in sample.sequences()]
    sound = [i for i, read in enumerate(reads) if 10 * read.count("G") < 9 * len(read)]
    return [reads[i] for i in sound], sample.counts[sound], letters


def shows_layout(reads: list[str]) -> bool:
    if not reads:
        return False
    found = detection.known_adapter(reads)
    return bool(found or detection.looks_trimmed(reads) or detection.unknown_adapter(reads, ""))


def choose_layout(
    file: ReadFile, reads: list[str], counts: np.ndarray, trimming: Trimming
) -> tuple[Layout, str, str]:
    """The layout, a note for QC, and what the layout rests on."""
    kit = check_kit(trimming.kit)
    declared = kits().get(kit)
    adapter = check_adapter(trimming.adapter) or (declared.adapter if declared else kit)
    found = detection.known_adapter(reads)
    note, shown = "", None
    if not adapter and not declared:
        adapter, shown = found, detection.measure(reads, counts, found)
        if unlisted := detection.unlisted_adapter(reads, counts, shown):
            adapter, shown = unlisted, None
            note = "the adapter is of no known kit, and was worked out from the reads"
    elif contradicts(reads, adapter, found):
        raise contradiction(file, trimming, detection.measure(reads, counts, found).layout)
    elif adapter and len(reads) >= MIN_TO_CONTRADICT and not detection.shows_adapter(reads, adapter):
        if file.form != COLLAPSED and not detection.looks_trimmed(reads):
            raise contradiction(file, trimming, Layout())
        adapter, declared, note = "", None, "the declared adapter had been removed already"
    shown = shown or detection.measure(reads, counts, adapter)
    stated = {name: getattr(trimming, name) for name in ("random_5p", "random_3p", "umi_length")}
    stated = {name: value for name, value in stated.items() if value is not None}
    layout = replace(shown.layout, **stated)
    if declared is None:
        if adapter == kits()["nextflex_v3"].adapter and shown.source == detection.GUESS and not stated:
            note = "too few inserts are alike to show random ends, so name the kit if it adds any"
        return layout, note, detection.DECLARED if stated.keys() - {"umi_length"} else shown.source
    declared = replace(declared, adapter=adapter, **stated)
    # One extra base cannot always be seen, so only a difference of more contradicts a kit.
    differs = max(abs(layout.random_5p - declared.random_5p), abs(layout.random_3p - declared.random_3p)) > 1
    if shown.is_certain and differs:
        raise contradiction(file, trimming, layout)
    return declared, note, detection.DECLARED


def contradicts(reads: list[str], adapter: str, found: str) -> bool:
    """Whether the adapter that was found comes before the declared one in most of the reads that hold either."""
    if not found or adapter[: detection.PROBE] == found[: detection.PROBE]:
        return False
    if not adapter:
        return len(reads) >= MIN_TO_CONTRADICT
    theirs, ours = detection.probe_places(reads, found), detection.probe_places(reads, adapter)
    # A declared adapter may start a base later, since kits print theirs with and without the first.
    earlier = (theirs >= 0) & ((ours < 0) | (theirs < ours - 1))
    same_tail = detection.is_poly_a(adapter) and detection.is_poly_a(found)
    return not same_tail and earlier.sum() > np.sum((ours >= 0) & ~earlier)


def contradiction(file: ReadFile, trimming: Trimming, shown: Layout) -> InputError:
    declared = f"the adapter {trimming.adapter}" if trimming.adapter else f"the kit {trimming.kit!r}"
    fitting = [name for name, layout in kits().items() if layout == shown]
    seen = f"the layout {shown}" if shown != Layout() else "no adapter"
    advice = f", as with the kit {listed(fitting).replace(', ', ' or ')}" if fitting else ""
    return InputError(
        f"{file.path}: {declared} was declared, but the reads show {seen}{advice}. "
        "Correct the sheet's `kit` or the config, or leave them empty to use the layout that the reads show."
    )
