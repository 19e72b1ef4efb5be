"""Small files of reads for the engine's tests."""

from collections import Counter

from bloodmark.reads.engine import collapse
from bloodmark.reads.kits import kits
from bloodmark.reads.options import Trimming
from bloodmark.simulate.reads import Sequencer, fastq_chunks, random_catalogue

LET_7A = "TGAGGTAGTAGGTTGTATAGTT"
MIR_16 = "TAGCAGCACGTAAATATTGGCG"
TRUSEQ, QIASEQ = kits()["truseq"].adapter, kits()["qiaseq"].adapter
CATALOGUE = random_catalogue(300, 0)


def fastq(reads, quality="I"):
    return "".join(f"@r{i}\n{read}\n+\n{quality * len(read)}\n" for i, read in enumerate(reads)).encode()


def simulated(layout, reads=3000, seed=0, **sequencer):
    """FASTQ text. `layout` may be a kit's name."""
    layout = kits().get(layout, layout)
    chunks = fastq_chunks(
        CATALOGUE.sequences, CATALOGUE.abundance, reads, layout, seed, Sequencer(**sequencer)
    )
    return b"".join(chunks)


def saved(path, contents):
    path.write_bytes(contents)
    return path


def counted(table, molecules=False):
    return Counter(dict(zip(table.sequences(), table.abundance(molecules).tolist(), strict=True)))


def inserts(*paths, threads=1, **trimming):
    """Each insert's reads, and the sample's QC."""
    table, qc = collapse(paths, Trimming(**trimming), threads=threads)
    return counted(table), qc
