"""A sample's kept inserts as FASTA, in the order of its files, and their collapsed table."""

from itertools import islice
from pathlib import Path

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser
from xopen import xopen

from bloodmark.reads.blocks import pack
from bloodmark.reads.collapser import Collapser
from bloodmark.reads.kernels.codes import NO_UMI
from bloodmark.reads.table import CollapsedTable

BASE_DIGITS = str.maketrans("ACGT", "0123")
READS_PER_BLOCK = 10_000


def fasta_record(insert: str, count: int = 1, umi: str = "") -> str:
    return f">{umi}_x{count}\n{insert}\n"


def collapse_fasta(path: Path, with_umis: bool) -> CollapsedTable:
    collapser = Collapser(str(path), with_umis)
    with xopen(path, threads=0) as stream:
        records = SimpleFastaParser(stream)
        while batch := list(islice(records, READS_PER_BLOCK)):
            umis, counts = zip(*(title.split("_x") for title, _ in batch), strict=True)
            codes = [int(umi.translate(BASE_DIGITS), 4) if umi else NO_UMI for umi in umis]
            inserts = pack([insert.encode() for _, insert in batch], list(map(int, counts)))
            collapser.add(inserts, np.array(codes, np.int64))
    return collapser.finish()
