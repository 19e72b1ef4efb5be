"""A model of the sheet's columns, without any measurement."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.io.column import Column
from bloodmark.preprocess.covariates import Covariate
from bloodmark.preprocess.preprocessor import Preprocessor, Source
from bloodmark.settings.models import ModelSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.learner import Learner


class NoFeatures(Source):
    def transform(self, data: Dataset) -> np.ndarray:
        return np.empty((len(data), 0), np.float32)


class Baseline(Learner):
    """A model of its covariates alone."""

    def preprocessor(self) -> Preprocessor:
        return Preprocessor(NoFeatures(), [Covariate(name) for name in self.spec.model.covariates])


def baseline_of(data: Dataset, columns: Sequence[Column], balanced: bool) -> tuple[Learner, Dataset]:
    """A ridge logistic regression on these columns, and the rows with nothing else.

    Unless the classes are `balanced` by weights, its probabilities are risks in this cohort.
    """
    named = tuple(replace(column, name=str(place), header=str(place)) for place, column in enumerate(columns))
    params = {"class_weight": "balanced" if balanced else None}
    model = ModelSettings(model="logistic", covariates=[column.name for column in named], params=params)
    bare = replace(data, values=np.empty((len(data), 0)), detection=None, sheet_columns=named)
    return Baseline(ModelSpec(kind=data.kind, model=model)), bare
