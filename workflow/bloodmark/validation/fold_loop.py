"""The one loop over folds. Whatever is fitted in one sees that fold's training rows and no others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.models.shared_work import SharedWork
from bloodmark.preprocess.allele_doses import same_resolution
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.validation.learner import FittedModel, Learner, unlabelled
from bloodmark.validation.splits import Fold

Prepared = tuple[Preprocessor, SharedWork]


@dataclass(frozen=True)
class PreparedFold:
    """A fold's preprocessing, fitted once when first needed and shared by every fit to its training rows."""

    learner: Learner
    data: Dataset
    fold: Fold
    cohort: Prepared | None = None  # of all rows, where it would be the same for these

    def training_rows(self) -> Dataset:
        """Not kept, since the permutation test holds all its folds at once."""
        return self.data if len(self.fold.train) == len(self.data) else self.data.take(self.fold.train)

    @cached_property
    def prepared(self) -> Prepared:
        if self.cohort is None:
            return prepare(self.learner, self.training_rows())
        preprocessor, everyone = self.cohort
        return preprocessor, SharedWork(everyone.matrix[self.fold.train], (everyone, self.fold.train))

    @property
    def preprocessor(self) -> Preprocessor:
        return self.prepared[0]

    @property
    def training_matrix(self) -> Any:
        return self.prepared[1].matrix

    @cached_property
    def test_matrix(self) -> Any:
        if self.cohort is not None:
            return self.cohort[1].matrix[self.fold.test]
        return self.preprocessor.transform(unlabelled(self.data.take(self.fold.test)))

    @cached_property
    def labels(self) -> np.ndarray:
        return self.data.column("label")[self.fold.train]

    @cached_property
    def groups(self) -> np.ndarray:
        return self.data.column("group")[self.fold.train]

    def fit(self, labels: np.ndarray | None = None, **params: Any) -> FittedModel:
        """To the training rows' own labels, or to these."""
        return self.learner.fit(
            *self.prepared, self.labels if labels is None else labels, self.groups, **params
        )

    def predict(self, model: FittedModel) -> pd.DataFrame:
        fold = self.fold
        return model.predict(self.data.take(fold.test), self.test_matrix, repeat=fold.repeat, fold=fold.fold)


def prepare(learner: Learner, data: Dataset) -> Prepared:
    preprocessor = learner.preprocessor()
    return preprocessor, SharedWork(preprocessor.fit_transform(unlabelled(data)))


def prepared_folds(learner: Learner, data: Dataset, folds: Iterable[Fold]) -> Iterator[PreparedFold]:
    data = learner.view(data)
    # A person's allele doses depend on others only through each locus's resolution. A covariate's bins do more.
    if learner.spec.input_type == "genotypes" and not learner.spec.model.covariates:
        everyone, alike = prepare(learner, data), same_resolution(data)
        return (PreparedFold(learner, data, fold, everyone if alike(fold.train) else None) for fold in folds)
    return (PreparedFold(learner, data, fold) for fold in folds)


def all_rows(learner: Learner, data: Dataset) -> PreparedFold:
    """For a final model."""
    return PreparedFold(learner, learner.view(data), Fold(0, 0, np.arange(len(data)), np.arange(0)))
