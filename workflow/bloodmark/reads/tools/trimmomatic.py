"""Trimmomatic, set for small RNA and for a lane's layout."""

from pathlib import Path

from bloodmark.reads.detection import is_poly_a
from bloodmark.reads.layout import FileStart
from bloodmark.reads.tools.programs import call, failure
from bloodmark.reads.tools.staging import Lane

# A matching base scores 0.6, so this clips from 4 adapter bases up. The manual's 10 needs 17, which short reads lack.
CLIP_THRESHOLD = 2
PALINDROME_THRESHOLD = 30  # required, and unused for single reads
# Given more than one seed's length, it also clips at adapters that lack their start, which the built-in engine does not.
SEED_LENGTH = 16


def steps(start: FileStart, quality: int, adapters: Path) -> list[str]:
    """In the built-in engine's order. No step of version 0.39 cuts a fixed number of bases from the 3' end."""
    layout = start.layout
    # The leftmost match wins, so a mismatch would let poly(A) take the insert's last base.
    mismatches = 0 if is_poly_a(layout.adapter) or len(layout.adapter) < 10 else 1
    wanted = {
        f"TRAILING:{quality}": quality and start.phred_offset,
        f"ILLUMINACLIP:{adapters}:{mismatches}:{PALINDROME_THRESHOLD}:{CLIP_THRESHOLD}": layout.adapter,
        f"HEADCROP:{layout.random_5p}": layout.random_5p,
        "MINLEN:1": True,
    }
    return [step for step, applies in wanted.items() if applies]


def trim(lane: Lane, staged: Path, quality: int, folder: Path, threads: int = 1) -> str:
    """Write the lane's trimmed reads in `folder`, whose path may hold no colon. Returns Trimmomatic's log."""
    folder.mkdir(parents=True, exist_ok=True)
    adapters = folder / "adapter.fasta"
    adapters.write_text(f">adapter\n{lane.start.layout.adapter[:SEED_LENGTH]}\n")
    log = call(
        "trimmomatic",
        *("-threads", threads),
        # Its own guess fails on even qualities, and takes high ones for Phred+64.
        f"-phred{lane.start.phred_offset or 33}",
        lane.raw(staged),
        lane.trimmed(folder),
        *steps(lane.start, quality, adapters),
    )
    # It can end with status 0 after an exception.
    if f"Input Reads: {lane.reads} " not in log or "\n\tat " in log:
        raise failure("trimmomatic", log)
    return log
