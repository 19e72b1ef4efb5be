"""Genotypes as numbers: how many copies of each allele a person has. No label is used."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Self

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.io.alleles import UNTYPED_SUFFIX, ascending, columns_by_locus, common_depth, cut, depth
from bloodmark.preprocess.features import locate_panel
from bloodmark.preprocess.preprocessor import Source
from bloodmark.storable import stored


def same_resolution(data: Dataset) -> Callable[[np.ndarray], bool]:
    """A test of whether some rows would use each locus at the same resolution as all rows do."""
    loci = [data.values[:, columns] for columns in columns_by_locus(data.features).values()]
    mixed = [
        (alleles, common_depth(alleles))
        for alleles in loci
        if len({depth(allele) for allele in set(alleles.ravel().tolist()) if allele}) > 1
    ]
    return lambda rows: all(common_depth(alleles[rows]) == fields for alleles, fields in mixed)


def at_depth(allele: str, fields: int) -> str:
    return cut(allele, fields) if depth(allele) >= fields else ""


@stored("allele_doses", "depths_ columns_ names_")
class AlleleDoses(Source):
    """A column for each allele and KIR gene, and one for each locus that counts its untyped copies.

    An allele that training did not hold adds to no column: it is known not to be any of the others.
    """

    def fit_transform(self, data: Dataset) -> np.ndarray:
        self.depths_: dict[str, int] = {}
        self.columns_: dict[str, dict[str, int]] = {}
        names: list[str] = []
        for locus, columns in columns_by_locus(data.features).items():
            if len(columns) == 1:
                index = {"1": len(names)}
                names.append(locus)
            else:
                values = data.values[:, columns]
                self.depths_[locus] = fields = common_depth(values)
                found = {at_depth(allele, fields) for allele in set(values.ravel().tolist())} - {""}
                index = {allele: i for i, allele in enumerate(sorted(found, key=ascending), len(names))}
                names.extend(index)
            self.columns_[locus] = index | {"": len(names)}
            names.append(locus + UNTYPED_SUFFIX)
        self.names_ = np.array(names)
        return self.transform(data)

    def transform(self, data: Dataset) -> np.ndarray:
        given = columns_by_locus(data.features)
        if absent := [locus for locus in self.columns_ if locus not in given]:
            raise InputError(
                f"The genotype table lacks {listed(absent)}, which the model was trained with. "
                "Add the columns, leaving them empty where a person was not typed."
            )
        # The last column collects absent genes and unseen alleles, and is dropped.
        doses = np.zeros((len(data), len(self.names_) + 1), dtype=np.float32)
        rows = np.arange(len(data))
        for locus, index in self.columns_.items():
            for column in given[locus]:
                values = data.values[:, column].tolist()
                fields = self.depths_.get(locus, 1)
                targets = {value: index.get(at_depth(value, fields), -1) for value in set(values)}
                doses[rows, [targets[value] for value in values]] += 1
        return doses[:, :-1]

    def names(self) -> np.ndarray:
        return self.names_

    def cautions(self, data: Dataset) -> list[str]:
        unseen, coarse = set(), set()
        for locus, columns in columns_by_locus(data.features).items():
            if locus in self.depths_:
                for allele in set(data.values[:, columns].ravel().tolist()) - {""}:
                    if not (used := at_depth(allele, self.depths_[locus])):
                        coarse.add(allele)
                    elif used not in self.columns_[locus]:
                        unseen.add(used)
        return [
            f"{sentence}: {listed(sorted(alleles, key=ascending))}."
            for sentence, alleles in (
                ("Not seen in training, so counted as none of the model's alleles", unseen),
                ("Typed less finely than the training samples, so counted as untyped", coarse),
            )
            if alleles
        ]


@stored("scaled_doses", "doses_ untyped_column_ copies_ frequencies_ kept_ scale_")
class ScaledDoses(Source):
    """Centred doses for models that take numbers. An untyped copy counts as the average one.

    All columns share one scale: scaling each would let the rarest alleles weigh the most.
    """

    def fit_transform(self, data: Dataset) -> np.ndarray:
        self.doses_ = AlleleDoses()
        doses = self.doses_.fit_transform(data).astype(float)
        self.untyped_column_ = np.empty(doses.shape[1], dtype=int)
        self.copies_ = np.empty(doses.shape[1])
        for locus, index in self.doses_.columns_.items():
            self.untyped_column_[list(index.values())] = index[""]
            self.copies_[list(index.values())] = 2 if locus in self.doses_.depths_ else 1
        self.frequencies_ = doses.sum(axis=0) / np.maximum(self._typed(doses).sum(axis=0), 1)
        varies = (self.frequencies_ > 0) & (self.frequencies_ < 1)
        self.kept_ = np.flatnonzero(varies & (self.untyped_column_ != np.arange(doses.shape[1])))
        if not len(self.kept_):
            raise InputError("All training samples have the same genotype, so no model can be fitted.")
        self.scale_ = float(np.sqrt(np.mean(self._centred(doses) ** 2))) or 1.0
        return (self._centred(doses) / self.scale_).astype(np.float32)

    def transform(self, data: Dataset) -> np.ndarray:
        return (self._centred(self.doses_.transform(data)) / self.scale_).astype(np.float32)

    def names(self) -> np.ndarray:
        return self.doses_.names_[self.kept_]

    def cautions(self, data: Dataset) -> list[str]:
        return self.doses_.cautions(data)

    def _typed(self, doses: np.ndarray) -> np.ndarray:
        return self.copies_ - doses[:, self.untyped_column_]

    def _centred(self, doses: np.ndarray) -> np.ndarray:
        return (doses - self._typed(doses) * self.frequencies_)[:, self.kept_]


@stored("typed_doses", "doses_ kept_")
class TypedDoses(Source):
    """The copies of each allele, or NaN where its locus is not fully typed. With a `panel`, of those alone."""

    def __init__(self, panel: Sequence[str] = ()) -> None:
        self.panel = panel

    def fit_transform(self, data: Dataset) -> np.ndarray:
        self.doses_ = AlleleDoses()
        self.doses_.fit_transform(data)
        loci = self.doses_.columns_.values()
        self.kept_ = np.array([column for index in loci for allele, column in index.items() if allele], int)
        if self.panel:
            self.kept_ = self.kept_[locate_panel(self.panel, self.names())]
        return self.transform(data)

    def transform(self, data: Dataset) -> np.ndarray:
        doses = self.doses_.transform(data)
        for index in self.doses_.columns_.values():
            doses[np.flatnonzero(doses[:, index[""]])[:, None], list(index.values())] = np.nan
        return doses[:, self.kept_]

    def names(self) -> np.ndarray:
        return self.doses_.names_[self.kept_]

    def only(self, columns: np.ndarray) -> Self:
        fewer = deepcopy(self)
        fewer.kept_ = self.kept_[columns]
        loci = {
            locus: index
            for locus, index in self.doses_.columns_.items()
            if set(index.values()) & set(fewer.kept_)
        }
        fewer.doses_.columns_ = loci
        fewer.doses_.depths_ = {
            locus: fields for locus, fields in self.doses_.depths_.items() if locus in loci
        }
        return fewer

    def cautions(self, data: Dataset) -> list[str]:
        return self.doses_.cautions(data)
