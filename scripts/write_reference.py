"""Writes resources/small_rnas.fa, the human reference that ships.

Usage: write_reference.py FOLDER, with the FASTA files that are named below. docs/small_rnas.md gives their sources.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bloodmark.paths import SMALL_RNAS
from bloodmark.reads.mirnas import ANCHOR, SEED
from bloodmark.small_rnas.fasta import read_fasta
from bloodmark.small_rnas.reference import HAIRPIN, MIRNA, SPIKE_IN, Rna, guess_biotype

CREDIT = f"""\
; Human small RNAs, written by scripts/write_reference.py. A title is a name, a biotype and any of two marks:
; `pseudogene`, which is tried last, and `{ANCHOR}`, a miRNA by which the layout of reads is found.
; miRNAs, hairpins and spike-ins: miRBase 22 (mirbase.org; Kozomara, Birgaoanu and Griffiths-Jones), public domain.
; All others are stretches of the human genome, as these annotate them:
; nuclear tRNAs, GtRNAdb for hg38 (Chan and Lowe); mitochondrial tRNAs, mitotRNAdb (Juehling and others);
; Y, vault, SRP, 5S and mitochondrial ribosomal, sno- and snRNAs, GENCODE (release not recorded), less near copies;
; 18S, 5.8S, 28S and 45S rRNA, the filter set of RiboFlow (human, v2).
"""
MIN_TRIPLETS = 8  # repeats with fewer different ones turn up in any library
# The end of the first exon and the start of the second, in the four human families that have an intron.
EXONS = {
    "Tyr-GTA": ("GACTGTAG", "AT[CT]CTTAGG"),
    "Arg-TCT": ("GACTTCTA", "ATTCAAAGG"),
    "Ile-TAT": ("TACTTATA", "ATGCCGAGG"),
    "Leu-CAA": ("AGACTCAAG", "TTCTGGTCTCC"),
}
RIBOSOMAL = {"rRNA18": "RNA18S", "rRNA5_8": "RNA5-8S", "rRNA28": "RNA28S", "rRNA45": "RNA45S"}
MATURE_18S = re.compile("TACCTGGTTGATCCTGCC.*GAACCTGCGGAAGGATCATTA")
GENES = {
    "rrna_mitochondrial_5s.fa": "rRNA",
    "yrna.fa": "Y_RNA",
    "rny5_vtrna2_1.fa": None,
    "vault.fa": "vault_RNA",
    "snorna.fa": "snoRNA",
    "snrna.fa": "snRNA",
    "srp_7sk.fa": "SRP_RNA",
}
NUMBERED_PSEUDOGENE = re.compile(r"(RNY\d|RNU\d+|RNA5S|VTRNA|SNORD\d+).*P\d*")
# Copies that are known only by their family, or by the clone that holds them. U2, U3 and U8 are real genes too.
UNNAMED_COPY = re.compile(r"Y_RNA|Vault|5S_rRNA|5_8S_rRNA|U[1467]|[A-Z]{1,2}\d{5,}\.\d+")
ONE_GENE = {"RNA5S1": "RNA5S", "RNA5S9": "RNA5S", "RNA5-8SN2": "RNA5-8S"}


def named(path: Path) -> list[tuple[str, str]]:
    return [(words[0], sequence) for words, sequence in read_fasta(path)]


def trnas(folder: Path) -> Iterator[Rna]:
    """Spliced, with CCA, and named by their anticodon, since a fragment seldom tells its gene.

    The families with the most genes come first, and so get the fragments that several share.
    """
    nuclear = [("-".join(name.split("-")[1:3]), gene) for name, gene in named(folder / "trna_nuclear.fa")]
    copies = Counter(family for family, _ in nuclear)
    for family, gene in sorted(nuclear, key=lambda pair: -copies[pair[0]]):
        spliced = re.sub("({}).{{8,}}({})".format(*EXONS[family]), r"\1\2", gene) if family in EXONS else gene
        yield Rna(f"tRNA-{family}", "tRNA", "G" * family.startswith("His") + spliced + "CCA")
    for name, gene in named(folder / "trna_mitochondrial.fa"):
        *_, amino_acid, anticodon = name.split("|")
        yield Rna(f"MT-tRNA-{amino_acid[:3]}-{anticodon}", "tRNA", gene + "CCA")


def rrnas(folder: Path) -> Iterator[Rna]:
    """The precursor comes last, so that it gets only its spacers' fragments."""
    found = dict(named(folder / "rrna.fa"))
    [found["rRNA18"]] = MATURE_18S.findall(found["rRNA18"])
    return (Rna(name, "rRNA", found[key]) for key, name in RIBOSOMAL.items())


def genes(folder: Path) -> Iterator[Rna]:
    for file, stated in GENES.items():
        for title, sequence in sorted(named(folder / file)):
            name = title.split("|")[0]
            biotype = stated or guess_biotype(name)
            if copy := NUMBERED_PSEUDOGENE.fullmatch(name):
                yield Rna(f"{copy[1]}-like", biotype, sequence, pseudogene=True)
            else:
                yield Rna(ONE_GENE.get(name, name), biotype, sequence, bool(UNNAMED_COPY.fullmatch(name)))


def mirna_records(folder: Path) -> Iterator[str]:
    """Of the miRNAs that start alike, the first is the anchor."""
    anchored = set()
    for name, sequence in named(folder / "mirbase22_hsa_mature.fa"):
        triplets = {sequence[i : i + 3] for i in range(SEED - 2)}
        mark = ""
        if len(sequence) >= SEED + 4 and len(triplets) >= MIN_TRIPLETS and sequence[:SEED] not in anchored:
            anchored.add(sequence[:SEED])
            mark = f" {ANCHOR}"
        yield f">{name} {MIRNA}{mark}\n{sequence}\n"


def reference_text(folder: Path) -> str:
    others = [
        *(Rna(name, SPIKE_IN, sequence) for name, sequence in named(folder / "spikein_mirbase.fa")),
        *trnas(folder),
        *rrnas(folder),
        *genes(folder),
        *(Rna(name, HAIRPIN, sequence) for name, sequence in named(folder / "mirbase22_hsa_hairpin.fa")),
    ]
    return "".join([CREDIT, *mirna_records(folder), *(rna.record for rna in dict.fromkeys(others))])


if __name__ == "__main__":
    SMALL_RNAS.write_text(reference_text(Path(sys.argv[1])))
