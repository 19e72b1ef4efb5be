"""Assigns each insert to one molecule of a reference, by its sequence alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bloodmark.reads.kernels.codes import DIFFERENCE, MAX_SHIFT, UNKNOWN
from bloodmark.reads.native import PADDING, run_kernel
from bloodmark.reads.table import CollapsedTable
from bloodmark.small_rnas.hairpins import Site, mature_sites
from bloodmark.small_rnas.reference import HAIRPIN, SPIKE_IN, UNASSIGNED, Reference

MATURE_SEED, LONG_SEED = 8, 10
FLANK = 8  # room for the furthest shift, and added bases beyond it
GAP = "." * 12  # between entries: no insert can match across it, nor start before the text
AMBIGUOUS = str.maketrans(dict.fromkeys("NRYSWKMBDHV", "."))
NO_MATCH = 2**31 - 1
# A long RNA's fragments are different molecules, by which of its ends they reach to within this many bases.
PARTS, NEAR_END = ("internal", "5p", "3p", "whole"), 5


class Matches(NamedTuple):
    """For each insert."""

    entries: np.ndarray  # of `Matcher.sites`, or -1
    starts: np.ndarray  # in that entry; negative before a mature RNA's first base
    cores: np.ndarray  # its bases before any that were added
    rivals: np.ndarray  # an entry of another name that fits as well, or -1
    molecules: np.ndarray  # of `Matcher.names`


class Matcher:
    """A reference, ready to be searched by any number of threads.

    `names` and `biotypes` list every molecule that an insert can be counted under. The last is "unassigned".
    """

    def __init__(self, reference: Reference):
        matures = mature_sites(reference)
        long = [Site(rna, rna) for rna in reference if not rna.is_mature]
        first = [site for site in long if not (site.rna.pseudogene or site.rna.biotype == HAIRPIN)]
        last = [site for site in long if site.rna.pseudogene or site.rna.biotype == HAIRPIN]
        self.sites, self.matures = matures + first + last, len(matures)
        self.name_molecules()
        self.lay_out_text()
        # Mature RNAs; long ones, for inserts that differ from those; then copies and hairpins, for what is left.
        bounds = np.cumsum([0, len(matures), len(first), len(last)]).tolist()
        self.searches = [
            (*self.index(slice(start, stop), seed), self.chain, seed == MATURE_SEED, settled)
            for start, stop, seed, settled in zip(
                bounds[:-1],
                bounds[1:],
                (MATURE_SEED, LONG_SEED, LONG_SEED),
                (0, DIFFERENCE, NO_MATCH),
                strict=True,
            )
        ]

    def name_molecules(self) -> None:
        """Mature RNAs of one sequence are one molecule, under the first of their names."""
        self.twins: dict[str, dict[str, None]] = {}
        numbers: dict[tuple[str, bool], int] = {}
        names, biotypes, genes = list[str](), list[str](), []
        for rna, _, _ in self.sites:
            name, is_mature = rna.name, rna.is_mature
            if is_mature:
                alike = self.twins.setdefault(rna.sequence, {})
                alike[name] = None
                name = next(iter(alike))
            if (name, is_mature) not in numbers:
                numbers[name, is_mature] = len(names)
                own = [name] if is_mature else [f"{name}:{part}" for part in PARTS]
                names += own
                biotypes += [rna.biotype] * len(own)
            genes.append(numbers[name, is_mature])
        self.genes = np.array(genes, np.int32)
        self.names, self.biotypes = np.array([*names, UNASSIGNED]), np.array([*biotypes, UNASSIGNED])

    def lay_out_text(self) -> None:
        blank = chr(UNKNOWN) * FLANK
        pieces = [
            f"{blank}{hairpin.sequence}{blank}"[start : start + len(rna.sequence) + 2 * FLANK]
            for rna, hairpin, start in self.sites[: self.matures]
        ] + [rna.sequence for rna, _, _ in self.sites[self.matures :]]
        self.text = (GAP + GAP.join(pieces)).translate(AMBIGUOUS) + "." * PADDING
        self.letters = np.frombuffer(self.text.encode(), np.uint8)
        room = np.array([len(GAP) + len(piece) for piece in pieces], np.int32)
        self.entry_at = np.repeat(np.arange(len(pieces), dtype=np.int32), room)
        self.origins = np.cumsum(room, dtype=np.int32) - room + len(GAP)
        self.origins[: self.matures] += FLANK
        self.sizes = np.array([len(rna.sequence) for rna, _, _ in self.sites], np.int32)
        self.chain = np.zeros(len(self.text), np.int32)

    def index(self, entries: slice, seed: int) -> tuple[int, np.ndarray, int]:
        firsts = self.origins[entries]
        ends = firsts + self.sizes[entries] - seed + 1
        if seed == MATURE_SEED:  # only where an isomiR's two seeds can start
            firsts, ends = firsts - MAX_SHIFT, np.minimum(firsts + seed + MAX_SHIFT + 1, ends + MAX_SHIFT)
        heads = np.zeros(2 << int((ends - firsts).sum()).bit_length(), np.int32)
        run_kernel(
            "index_seeds", self.letters, firsts, ends, len(firsts), seed, heads, len(heads) - 1, self.chain
        )
        return seed, heads, len(heads) - 1

    def match(self, bases: np.ndarray, offsets: np.ndarray) -> Matches:
        """Of inserts that lie end to end in `bases`, which ends in `PADDING` spare bytes."""
        size = len(offsets) - 1
        costs = np.full(size, NO_MATCH, np.int32)
        entries, starts, cores, rivals = np.full((4, size), -1, np.int32)
        reference = (self.letters, self.entry_at, self.origins, self.sizes, self.genes)
        for search in self.searches:
            run_kernel(
                "match_inserts",
                bases,
                offsets,
                size,
                *reference,
                *search,
                costs,
                entries,
                starts,
                cores,
                rivals,
            )
        molecules = np.append(self.genes, np.int32(len(self.names) - 1))[entries]
        cut = np.flatnonzero(entries >= self.matures)
        after = self.sizes[entries[cut]] - starts[cut] - cores[cut]
        molecules[cut] += (starts[cut] <= NEAR_END) + 2 * (after <= NEAR_END)
        return Matches(entries, starts, cores, rivals, molecules)

    def match_sequences(self, sequences: Sequence[str]) -> Matches:
        bases = np.frombuffer("".join(sequences).encode() + bytes(PADDING), np.uint8)
        return self.match(bases, np.cumsum([0, *map(len, sequences)], dtype=np.int32))

    def count(self, table: CollapsedTable, weights: np.ndarray) -> np.ndarray:
        """The sum of the sequences' `weights` for each of `names`."""
        return self.total(self.match(padded(table), table.offsets), weights)

    def total(self, matches: Matches, weights: np.ndarray) -> np.ndarray:
        return np.bincount(matches.molecules, weights, len(self.names)).astype(np.int64)


def padded(table: CollapsedTable) -> np.ndarray:
    return np.concatenate([table.bases, np.zeros(PADDING, np.uint8)])


def of_the_sample(biotypes: np.ndarray) -> np.ndarray:
    """Which molecules are named and the sample's own. What was spiked in can be no biomarker."""
    return ~np.isin(biotypes, (SPIKE_IN, UNASSIGNED))
