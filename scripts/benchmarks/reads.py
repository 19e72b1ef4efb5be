"""From gzipped FASTQ to the cohort's k-mer matrix on two cores, beside fastp with KMC and the paper's chain."""

import os
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from xopen import xopen

from bloodmark.paths import ROOT
from bloodmark.reads.files import open_reads
from bloodmark.simulate.reads import Sequencer, fastq_chunks, random_catalogue, simulated_qualities
from bloodmark.study.kits import kits

CORES, K, FILES = 2, 9, 8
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


def write_reads(path: Path, reads: int, kit: str, seed: int) -> Path:
    sequences, abundance, qualities = source()
    chunks = fastq_chunks(sequences, abundance, reads, kits()[kit], seed, Sequencer(qualities=qualities))
    with xopen(path, "wb", compresslevel=2, threads=0) as stream:
        for chunk in chunks:
            stream.write(chunk)
    return path
