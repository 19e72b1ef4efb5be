"""Genotypes as numbers: how many copies of each allele a person has. No label is used."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.tables.alleles import ascending, cut, depth

UNTYPED_SUFFIX = " untyped"
# A locus is used at the finest resolution that this share of its typed alleles reach.
RESOLVED_SHARE = 0.95


def columns_by_locus(features: np.ndarray) -> dict[str, list[int]]:
    """Two columns for each locus (`A_1`, `A_2`) and one for each KIR gene, in the order of their names."""
    columns = defaultdict(list)
    for index, name in enumerate(features.tolist()):
        columns[name.removesuffix("_1").removesuffix("_2")].append(index)
    return dict(sorted(columns.items()))


def common_depth(alleles: np.ndarray) -> int:
    """The resolution that nearly all of these alleles reach.

    Groups typed at different resolutions could otherwise be told apart by that alone.
    """
    counts = Counter(alleles.ravel().tolist())
    del counts[""]
    depths = np.repeat([depth(allele) for allele in counts], list(counts.values()))
    return int(np.quantile(depths, 1 - RESOLVED_SHARE, method="lower")) if counts else 1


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


class AlleleDoses(TransformerMixin, BaseEstimator):
    """A column for each allele and KIR gene, and one for each locus that counts its untyped copies.

    An allele that training did not hold adds to no column: it is known not to be any of the others.
    """

    def fit(self, data: Dataset, y: object = None) -> Self:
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
        return self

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

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return self.names_

    def cautions(self, data: Dataset) -> list[str]:
        """What `transform` has to make do without, for these new samples."""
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


class ScaledDoses(TransformerMixin, BaseEstimator):
    """Centred doses for models that take numbers. An untyped copy counts as the average one.

    All columns share one scale: scaling each would let the rarest alleles weigh the most.
    """

    def fit(self, data: Dataset, y: object = None) -> Self:
        self.doses_ = AlleleDoses().fit(data)
        doses = self.doses_.transform(data).astype(float)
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
        return self

    def transform(self, data: Dataset) -> np.ndarray:
        return (self._centred(self.doses_.transform(data)) / self.scale_).astype(np.float32)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return self.doses_.names_[self.kept_]

    def cautions(self, data: Dataset) -> list[str]:
        return self.doses_.cautions(data)

    def _typed(self, doses: np.ndarray) -> np.ndarray:
        return self.copies_ - doses[:, self.untyped_column_]

    def _centred(self, doses: np.ndarray) -> np.ndarray:
        return (doses - self._typed(doses) * self.frequencies_)[:, self.kept_]
