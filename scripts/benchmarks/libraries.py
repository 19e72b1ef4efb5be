"""FASTQ files for the benchmarks: real sequences and qualities, with errors and a tail of rare fragments."""

import os
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from xopen import xopen

from bloodmark.io.tsv import write_rows
from bloodmark.paths import ROOT
from bloodmark.reads.files import open_reads
from bloodmark.simulate.reads import Sequencer, random_catalogue, simulated_qualities, write_library

DATA = Path(os.environ.get("BLOODMARK_TEST_DATA", ROOT.parent / "shared/data")) / "reads"


@cache
def source() -> tuple[list[str], np.ndarray, np.ndarray]:
    """Real sequences, their abundances and real qualities; simulated ones where the test data is absent."""
    if not DATA.is_dir():
        catalogue = random_catalogue(7000, 0)
        return catalogue.sequences, catalogue.abundance, simulated_qualities(51, np.random.default_rng(0))
    counts = Counter[str]()
    for block in open_reads(DATA / "parkinson_collapsed/pc1.tsv.gz").blocks():
        counts.update(dict(zip(block.sequences(), block.counts.tolist(), strict=True)))
    with xopen(DATA / "kits/truseq_mirqc_SRR950876.fastq.gz", "rb") as stream:
        qualities = np.array(stream.read().split(b"\n")[3::4]).view(np.uint8).reshape(-1, 51)
    return list(counts), np.array(list(counts.values()), float), qualities


def write_reads(path: Path, reads: int, kit: str, seed: int, change: np.ndarray | float = 1.0) -> Path:
    """Kept if it is there already. `change` multiplies the sequences' abundances."""
    if not path.exists():
        sequences, abundance, qualities = source()
        partial = path.with_suffix(".partial")
        write_library(
            partial, sequences, abundance * change, reads, kit, seed, Sequencer(qualities=qualities)
        )
        partial.replace(path)
    return path


def join_files(parts: Sequence[Path], path: Path) -> Path:
    """Gzip files end to end are one gzip file, and copying is much quicker than simulating."""
    if not path.exists():
        partial = path.with_suffix(".partial")
        with partial.open("wb") as target:
            for part in parts:
                with part.open("rb") as stream:
                    shutil.copyfileobj(stream, target)
        partial.replace(path)
    return path


def write_sheet(files: Sequence[Path], path: Path) -> Path:
    """The samples are cases and controls in turn."""
    rows = ([f"s{i}", ("case", "control")[i % 2], file.resolve()] for i, file in enumerate(files))
    write_rows(["sample", "label", "reads"], rows, path)
    return path
