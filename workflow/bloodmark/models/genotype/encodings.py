"""Five ways to present a person's two alleles at each locus to a model.

An encoded person is a short row of level numbers, such as that of "A_1 is A*02". Encoding belong to variables.
A categorical variable is split by sets of its levels; in a one-hot variable each level is a feature alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bloodmark.errors import InputError
from bloodmark.io.alleles import UNTYPED_SUFFIX, ascending, locus_of
from bloodmark.storable import stored

# name: (how the alleles are arranged, whether the variables are categorical)
ENCODINGS = {
    "ordered": ("ordered", True),
    "ordered_one_hot": ("ordered", False),
    "carrier": ("carrier", False),
    "pair": ("pair", True),
    "pair_one_hot": ("pair", False),
}
NO_LEVEL = 0  # an absent gene, or an allele or pair that training did not hold
QUARTERS = ("lowest quarter", "second quarter", "third quarter", "highest quarter")


@stored("genotype_levels", "variables categorical starts names sources")
@dataclass
class Encoding:
    """The variables of one encoding. The first level of each stands for "untyped"."""

    variables: list[str]
    categorical: np.ndarray  # of each variable
    starts: np.ndarray  # each variable's first level, then the number of levels
    names: list[str]  # of each level
    sources: np.ndarray  # the two input columns behind each level, which are the same but for pairs

    @classmethod
    def of(cls, variables: list[tuple[str, bool, list[tuple[str, int, int]]]]) -> Self:
        """From each variable's name, whether it is categorical, and its typed levels with their sources."""
        blank = ("", 0, 0)
        levels = [blank, *(level for *_, typed in variables for level in (blank, *typed))]
        return cls(
            variables=[name for name, *_ in variables],
            categorical=np.array([categorical for _, categorical, _ in variables]),
            starts=np.cumsum([1, *(len(typed) + 1 for *_, typed in variables)]),
            names=[name for name, *_ in levels],
            sources=np.array([level[1:] for level in levels]),
        )


@stored(
    "genotype_encoder",
    "features loci codes bounds loci_untyped genes genes_untyped covariates cuts pairs levels",
)
class GenotypeEncoder:
    """Turns the columns of AlleleDoses, and any covariates beside them, into levels."""

    def __init__(self, encodings: Iterable[str], X: np.ndarray, feature_names: Sequence[str]):
        self.features = [str(name) for name in feature_names]
        self._find_columns(X)
        lower, higher = self._calls(X)
        self.pairs = np.unique((lower * len(self.codes) + higher)[self.codes[higher] >= 0])
        self.levels = {encoding: self._levels(*ENCODINGS[encoding]) for encoding in encodings}

    def transform(self, X: np.ndarray) -> dict[str, np.ndarray]:
        """For each encoding, the levels of each row."""
        lower, higher = self._calls(X)
        padded = np.column_stack([X, np.zeros(len(X))])
        plain = np.empty((len(X), len(self.genes) + len(self.covariates)), dtype=int)
        plain[:, : len(self.genes)] = np.where(
            padded[:, self.genes_untyped] > 0.5, 0, np.where(X[:, self.genes] > 0.5, 1, -1)
        )
        for place, (column, cuts) in enumerate(zip(self.covariates, self.cuts, strict=True), len(self.genes)):
            plain[:, place] = 1 + np.searchsorted(cuts, X[:, column])
        encoded = {}
        for encoding, levels in self.levels.items():
            offsets, variables = self._arrange(ENCODINGS[encoding][0], lower, higher)
            last = len(levels.variables)
            starts = levels.starts[np.concatenate([variables, np.arange(last - plain.shape[1], last)])]
            offsets = np.hstack([offsets, plain])
            encoded[encoding] = np.ascontiguousarray(np.where(offsets < 0, NO_LEVEL, starts + offsets), "i4")
        return encoded

    def _find_columns(self, X: np.ndarray) -> None:
        position = {name: column for column, name in enumerate(self.features)}
        alleles, genes, self.covariates = defaultdict(list), [], []
        for name, column in position.items():
            if "*" in name:
                alleles[locus_of(name)].append(name)
            elif name + UNTYPED_SUFFIX in position or (name.startswith("KIR") and " " not in name):
                genes.append(name)
            elif not name.endswith(UNTYPED_SUFFIX):
                self.covariates.append(column)
        # Column -1 is one of zeros, for an "untyped" column that a panel or a selection left out.
        self.genes = np.array([position[name] for name in genes], dtype=int)
        self.genes_untyped = np.array([position.get(name + UNTYPED_SUFFIX, -1) for name in genes], dtype=int)
        self.cuts = [cuts_of(X[:, column]) for column in self.covariates]
        # A code is an allele of a locus, ascending, then "another allele" (-1) and "untyped" (-2).
        self.loci = sorted(alleles)
        by_locus = [[position[name] for name in sorted(alleles[locus], key=ascending)] for locus in self.loci]
        self.codes = np.array([code for columns in by_locus for code in (*columns, -1, -2)], dtype=int)
        self.bounds = np.cumsum([0, *(len(columns) + 2 for columns in by_locus)])
        self.loci_untyped = np.array([position.get(name + UNTYPED_SUFFIX, -1) for name in self.loci], int)
        if not (self.loci or genes or self.covariates):
            raise InputError("No allele or KIR gene is typed in the training samples.")

    def _calls(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the higher code of each row at each locus."""
        first, other, untyped = self.bounds[:-1], self.bounds[1:] - 2, self.bounds[1:] - 1
        # Rounded, because oversampling can give fractions of a copy.
        padded = np.column_stack([np.rint(X).astype(np.int8), np.zeros(len(X), np.int8)])
        doses = padded[:, np.maximum(self.codes, -1)]
        doses[:, untyped] = padded[:, self.loci_untyped]
        doses[:, other] = 2 - np.add.reduceat(doses, first, axis=1)
        codes, held = np.arange(len(self.codes), dtype=np.int32), doses > 0
        lower = np.minimum.reduceat(np.where(held, codes, len(codes)), first, axis=1)
        higher = np.maximum.reduceat(np.where(held, codes, 0), first, axis=1)
        return lower.astype(int), higher.astype(int)

    def _arrange(self, form: str, lower: np.ndarray, higher: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's places within variables (0 for untyped, -1 for no level), and those variables."""
        loci = np.arange(len(self.loci))
        if form == "pair":
            keys = lower * len(self.codes) + higher
            found = np.searchsorted(self.pairs, keys)
            known = np.append(self.pairs, -1)[found] == keys
            places = np.where(
                known, found - np.searchsorted(self.pairs, self.bounds[:-1] * len(self.codes)) + 1, -1
            )
            return np.where(self.codes[higher] == -2, 0, places), loci
        low, high = (
            np.where(self.codes[call] >= 0, call - self.bounds[:-1] + 1, -self.codes[call] - 2)
            for call in (lower, higher)
        )
        if form == "ordered":
            return np.hstack([low, high]), np.concatenate([2 * loci, 2 * loci + 1])
        return np.hstack([low, np.where((high == low) | (high == 0), -1, high)]), np.tile(loci, 2)

    def _levels(self, form: str, categorical: bool) -> Encoding:
        variables = []
        lower, higher = np.divmod(self.pairs, max(len(self.codes), 1))
        for locus, start, stop in zip(self.loci, self.bounds, self.bounds[1:], strict=False):
            if form == "pair":
                inside = (lower >= start) & (lower < stop)
                pairs = zip(
                    self.codes[lower[inside]].tolist(), self.codes[higher[inside]].tolist(), strict=True
                )
                levels = [(f"{self.features[a]}+{self.features[b]}", a, b) for a, b in pairs]
            else:
                levels = [(self.features[a], a, a) for a in self.codes[start : stop - 2].tolist()]
            names = [f"{locus}_1", f"{locus}_2"] if form == "ordered" else [locus]
            variables += [(name, categorical, levels) for name in names]
        for gene in self.genes.tolist():
            variables.append((self.features[gene], False, [(self.features[gene], gene, gene)]))
        for column, cuts in zip(self.covariates, self.cuts, strict=True):
            bins = QUARTERS if len(cuts) > 1 else ("low", "high")
            variables.append((self.features[column], True, [(name, column, column) for name in bins]))
        return Encoding.of(variables)


def cuts_of(covariate: np.ndarray) -> np.ndarray:
    distinct = np.unique(covariate)
    return np.quantile(covariate, [0.25, 0.5, 0.75]) if len(distinct) > 2 else np.array([distinct.mean()])
