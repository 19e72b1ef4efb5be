"""Trimmomatic, set for small RNA and for a lane's layout."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bloodmark.reads.detection import is_poly_a
from bloodmark.reads.layout import FileStart
from bloodmark.reads.tools.programs import failure
from bloodmark.reads.tools.staging import Lane

# A matching base scores 0.6, so this clips from 4 adapter bases up. The manual's 10 needs 17, which short reads lack.
CLIP_THRESHOLD = 2
GAPPED_THRESHOLD = 6  # 10 bases, from which the built-in engine allows an error
PALINDROME_THRESHOLD = 30  # required, and unused for single reads
# Given more than one seed's length, it also clips adapters that lack their start, which the built-in engine does not.
SEED_LENGTH = 16


def clip_step(sequences: Iterable[str], fasta: Path, mismatches: int, threshold: int) -> str:
    fasta.write_text("".join(f">{seed}\n{seed}\n" for seed in sorted({s[:SEED_LENGTH] for s in sequences})))
    return f"ILLUMINACLIP:{fasta}:{mismatches}:{PALINDROME_THRESHOLD}:{threshold}"


def steps(start: FileStart, quality: int, folder: Path) -> Iterator[str]:
    """In the built-in engine's order. No step of version 0.39 cuts a fixed number of bases from the 3' end."""
    adapter = start.layout.adapter
    if quality and start.phred_offset:
        yield f"TRAILING:{quality}"
    if adapter:
        # The leftmost match wins, so a mismatch would let poly(A) take the insert's last base.
        mismatches = 0 if is_poly_a(adapter) or len(adapter) < 10 else 1
        yield clip_step([adapter], folder / "adapter.fasta", mismatches, CLIP_THRESHOLD)
    if len(adapter) > SEED_LENGTH and not is_poly_a(adapter):
        # Trimmomatic aligns no gaps, so it would keep a read whole if its adapter lacked or doubled a base.
        gapped = (adapter[:i] + adapter[i] * n + adapter[i + 1 :] for i in range(SEED_LENGTH) for n in (0, 2))
        yield clip_step(gapped, folder / "gapped.fasta", 1, GAPPED_THRESHOLD)
    if start.layout.random_5p:
        yield f"HEADCROP:{start.layout.random_5p}"
    yield "MINLEN:1"


def write_commands(lanes: list[Lane], quality: int, staged: Path) -> None:
    """A line for each lane, which the rule reads: its name, Phred offset and steps. No path may hold a colon."""
    lines = []
    for lane in lanes:
        folder = staged / f"{lane.name}_adapters"
        folder.mkdir(exist_ok=True)
        # Trimmomatic's own guess fails on even qualities, and takes high ones for Phred+64.
        lines.append(
            f"{lane.name} {lane.start.phred_offset or 33} {' '.join(steps(lane.start, quality, folder))}\n"
        )
    (staged / "trimmomatic.txt").write_text("".join(lines))


def check_log(lane: Lane, logs: Path) -> None:
    """Trimmomatic can end with status 0 after an exception."""
    log = (logs / f"{lane.name}.log").read_text(errors="replace")
    if f"Input Reads: {lane.reads} " not in log or "\n\tat " in log:
        raise failure("trimmomatic", log)
