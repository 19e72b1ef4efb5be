"""The RNAs that inserts are matched to: the shipped ones, the user's, or both."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from isal import igzip

from bloodmark.errors import InputError, listed
from bloodmark.paths import SMALL_RNAS
from bloodmark.small_rnas.fasta import read_fasta

MIRNA, SPIKE_IN, HAIRPIN, OTHER, UNASSIGNED = "miRNA", "spike-in", "hairpin", "other", "unassigned"
# What shows the biotype of a record whose title states none. The first that fits its name holds.
NAMED_LIKE = {
    SPIKE_IN: "spike|unisp",
    MIRNA: r"(?<![a-z])(mir(?![a-z])|mirna|let-7|lin-4|lsy-6|bantam|iab-\d)|^[a-z]{3,5}-novel",
    "tRNA": "trna(?<!vtrna)",
    "rRNA": r"rrna|^rna\d.*s|^mt-rnr",
    "Y_RNA": "^rny|^y_rna",
    "vault_RNA": "^vtrna|^vault",
    "snoRNA": "^sno|^scarna",
    "snRNA": r"^rnv?u\d|^rn7sk|snrna",
    "SRP_RNA": "^rn7sl",
    "piRNA": r"(?<![a-z])pir(na)?(?![a-z])",
}
BIOTYPES = (MIRNA, *list(NAMED_LIKE)[2:], HAIRPIN, OTHER, SPIKE_IN, UNASSIGNED)
STATED = {biotype.lower(): biotype for biotype in BIOTYPES if biotype != UNASSIGNED}
PSEUDOGENE = "pseudogene"
LONGEST_MATURE = 30  # longer entries are precursors, tRNAs and the like, of which inserts are fragments
# miRBase's hsa-miR-21-5p, and MirGeneDB's Hsa-Mir-21_5p.
OF_A_SPECIES = re.compile(r"([a-z]{3,5})-(?:mir|let|lin|lsy|bantam|iab|novel)", re.IGNORECASE)
FEW_SPECIES = 10  # a host with its viruses and spike-ins; a file of more is a whole database
WHOLE_SET = 100  # so many miRNAs are an organism's own, and would split counts with the shipped ones
SAVED = "reference.fa.gz"  # in the folder of whatever was counted by it


class Rna(NamedTuple):
    name: str  # entries that share one are counted together
    biotype: str
    sequence: str
    pseudogene: bool = False

    @property
    def is_mature(self) -> bool:
        return len(self.sequence) <= LONGEST_MATURE

    @property
    def record(self) -> str:
        return f">{self.name} {self.biotype}{f' {PSEUDOGENE}' * self.pseudogene}\n{self.sequence}\n"


Reference = list[Rna]  # of equally good matches, the first wins


def guess_biotype(name: str) -> str:
    return next((biotype for biotype, like in NAMED_LIKE.items() if re.search(like, name.lower())), OTHER)


def species_of(name: str) -> str:
    return prefix[1].lower() if (prefix := OF_A_SPECIES.match(name)) else ""


def read_rnas(path: Path, species: str = "hsa") -> Reference:
    """Records whose second word is a biotype are taken as they stand, so a saved reference reads back the same."""
    rnas, foreign, met = list[Rna](), list[Rna](), set[str]()
    for (name, *words), sequence in read_fasta(path):
        stated = STATED.get(words[0].lower()) if words else None
        biotype = stated or guess_biotype(name)
        if biotype == MIRNA and len(sequence) > LONGEST_MATURE:
            biotype = HAIRPIN
        rna = Rna(name, biotype, sequence, PSEUDOGENE in words)
        prefix = "" if stated else species_of(name)
        (rnas if prefix in ("", species.lower()) else foreign).append(rna)
        met.add(prefix)
    if len(met - {""}) <= FEW_SPECIES:
        return rnas + foreign
    if species.lower() not in met:
        raise InputError(
            f"{path} holds the miRNAs of many species, but none of {species!r}. Set annotation.species to the "
            f"prefix of their names, one of {listed(sorted(met - {''}), 5)}."
        )
    return rnas


def with_spike_ins(own: Reference, spiked: set[str]) -> Reference:
    """cel-miR-39 is named like any miRNA, but is a spike-in unless it comes with the worm's whole set."""
    of_species = Counter(species_of(rna.name) for rna in own if rna.biotype == MIRNA)
    return [
        rna._replace(biotype=SPIKE_IN)
        if rna.sequence in spiked and of_species[species_of(rna.name)] < WHOLE_SET
        else rna
        for rna in own
    ]


def assemble(
    fasta: Sequence[Path] = (), species: str = "hsa", shipped: bool | None = None
) -> tuple[Reference, str]:
    """The user's RNAs, then the shipped ones that they leave in place; and what that comes to, in words."""
    own = [rna for path in fasta for rna in read_rnas(path, species)]
    theirs = f"{len(own):,} sequences of {listed(path.name for path in fasta)}"
    if shipped is False:
        if not own:
            raise InputError(
                "annotation.shipped is false, so no reference is left. Give one as annotation.fasta."
            )
        return own, theirs
    human = read_rnas(SMALL_RNAS)
    own = with_spike_ins(own, {rna.sequence for rna in human if rna.biotype == SPIKE_IN})
    mirnas = [rna for rna in own if rna.biotype == MIRNA]
    if shipped or len(mirnas) < WHOLE_SET:
        ours = "the shipped human reference (miRBase 22, GtRNAdb, mitotRNAdb and GENCODE)"
        return own + human, f"{theirs} and {ours}" if own else ours
    is_human = any(species_of(rna.name) == "hsa" for rna in mirnas)
    lacks_hairpins = is_human and not any(rna.biotype == HAIRPIN for rna in own)
    replaced = {MIRNA} if lacks_hairpins else {MIRNA, HAIRPIN}
    kept = [rna for rna in human if rna.biotype not in replaced]
    return own + kept, f"{theirs} and the shipped human reference without its miRNAs"


def save_reference(reference: Reference, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SAVED).write_bytes(igzip.compress("".join(rna.record for rna in reference).encode(), mtime=0))


def load_reference(folder: Path) -> Reference:
    return read_rnas(folder / SAVED)
