"""From gzipped FASTQ to miRNA counts on two cores, beside cutadapt, collapsing and bowtie on hairpins.

The peers are told the layout, work on two files at a time, write uncompressed reads, have their index built
beforehand, and stop at each file's alignments. bloodmark's time includes starting Snakemake, finding the layouts,
the k-mer matrix and every table in counts/.
"""

import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.libraries import write_reads
from benchmarks.reads import time_bloodmark, time_peer
from benchmarks.timing import Result, run_command
from bloodmark.paths import SMALL_RNAS
from bloodmark.reads.kits import Layout
from bloodmark.reads.options import Trimming
from bloodmark.small_rnas.reference import HAIRPIN, MIRNA, read_rnas

FILES, ROUNDS = 8, 3
MIN_LENGTH, MAX_OVERHANG = 16, 4
COLLAPSE = """
import collections, itertools, sys
with open(sys.argv[1], "rb") as reads, open(sys.argv[2], "wb") as fasta:
    for number, (line, count) in enumerate(collections.Counter(itertools.islice(reads, 1, None, 4)).items()):
        fasta.write(b">%d_%d\\n%s" % (number, count, line))
"""


def hairpin_index(folder: Path) -> Path:
    fasta = folder / "hairpins.fa"
    fasta.write_text("".join(rna.record for rna in read_rnas(SMALL_RNAS) if rna.biotype == HAIRPIN))
    run_command(["bowtie-build", fasta, folder / "hairpins"])
    return folder / "hairpins"


def cutadapt_and_bowtie(index: Path, path: Path, layout: Layout, folder: Path) -> None:
    """Leaves `hits.tsv`, with every best alignment of at most one mismatch."""
    trimmed, ends = folder / "trimmed.fastq", layout.random_5p + layout.random_3p
    adapter = ("-a", layout.adapter) if layout.adapter else ()
    run_command(["cutadapt", *adapter, "-q", Trimming.quality, "-m", MIN_LENGTH + ends, "-o", trimmed, path])
    if ends:
        cuts = (layout.random_5p, -layout.random_3p)
        run_command(
            ["cutadapt", *(f"--cut={cut}" for cut in cuts if cut), "-o", folder / "cut.fastq", trimmed]
        )
        trimmed = folder / "cut.fastq"
    run_command([sys.executable, "-c", COLLAPSE, trimmed, folder / "collapsed.fa"])
    options = ("-f", "-v", 1, "-a", "--best", "--strata", "--norc")
    run_command(["bowtie", *options, "-x", index, folder / "collapsed.fa", folder / "hits.tsv"])


def bowtie_counts(hits: Path) -> Counter[str]:
    """Each read goes to the miRNA whose ends lie nearest to its own in any alignment; of equals, miRBase's first."""
    reference = read_rnas(SMALL_RNAS)
    mirnas = [rna for rna in reference if rna.biotype == MIRNA]
    hairpins = {rna.name: rna.sequence for rna in reference if rna.biotype == HAIRPIN}
    places: dict[str, list[tuple[int, int, int]]] = {}
    fits = defaultdict(list)
    for line in hits.read_text().splitlines():
        read, _, hairpin, offset, sequence, *_ = line.split("\t")
        if hairpin not in places:
            starts = (hairpins[hairpin].find(rna.sequence) for rna in mirnas)
            places[hairpin] = [
                (n, at, at + len(mirnas[n].sequence)) for n, at in enumerate(starts) if at >= 0
            ]
        for number, start, end in places[hairpin]:
            shift, overhang = abs(int(offset) - start), int(offset) + len(sequence) - end
            if max(shift, overhang) <= MAX_OVERHANG:
                fits[read].append((shift + abs(overhang), number))
    counts = Counter[str]()
    for read, own in fits.items():
        counts[mirnas[min(own)[1]].name] += int(read.partition("_")[2])
    return counts


def run(scratch: Path, large: bool) -> Iterator[Result]:
    if missing := [program for program in ("cutadapt", "bowtie") if not shutil.which(program)]:
        raise SystemExit(f"The counts benchmark needs: apt install {' '.join(missing)}")
    scratch, reads = scratch.resolve(), 4_000_000 if large else 50_000
    # Each file has misreadings and a tail of rare inserts of its own.
    files = [write_reads(scratch / f"counts_{reads}_{i}.fastq.gz", reads, "truseq", i) for i in range(FILES)]
    rounds = [[time_bloodmark(files, until=until) for until in ("counts", "features")] for _ in range(ROUNDS)]
    (ours, note), (features, _) = (sorted(own)[ROUNDS // 2] for own in zip(*rounds, strict=True))
    task = f"Reads to counts, {FILES} files of {reads / 1e6:g} million reads"
    peers = time_peer(partial(cutadapt_and_bowtie, hairpin_index(scratch)), files, "truseq")
    yield Result(task, ours, "cutadapt, collapsing and bowtie", peers, note)
    yield Result(task, ours, "reads to features", features, f"{ours / features:.2f} times as long")
