"""A model's preprocessing: a source of columns, then a list of steps. None of it is given a label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.storable import stored


@stored("whole_dataset", "")
class Source:
    """Turns a dataset into a matrix. This base class hands on the dataset itself, for models of whole reads."""

    def fit_transform(self, data: Dataset) -> Any:
        return self.transform(data)

    def transform(self, data: Dataset) -> Any:
        return data

    def names(self) -> np.ndarray:
        return np.array([], dtype=str)

    def only(self, columns: np.ndarray) -> "Source":
        """A source of just these columns, which needs no other feature of new data."""
        raise NotImplementedError

    def cautions(self, data: Dataset) -> list[str]:
        """What `transform` has to do without, for these new samples."""
        return []


class Step:
    """Changes a float32 matrix with a row for each row of `data`, and may overwrite it."""

    logged_: np.ndarray | bool = False  # which columns it leaves on a log2 scale

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return self.transform(matrix, data)

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        raise NotImplementedError

    def only(self, columns: np.ndarray) -> Self:
        """For a step that treats each column alone: the same, for a matrix of just these."""
        return self

    def formulas(self, terms: list[str]) -> list[str]:
        """For such a step: each column of its output in writing, given those of its input."""
        return terms

    def outputs(self, names: np.ndarray) -> np.ndarray:
        """The names of its output's columns, given those of its input's."""
        return names

    def cautions(self, data: Dataset) -> list[str]:
        return []


@stored("preprocessor", "source steps")
@dataclass(frozen=True)
class Preprocessor:
    source: Source
    steps: Sequence[Step] = ()

    def then(self, *steps: Step) -> Self:
        return replace(self, steps=[*self.steps, *steps])

    def only(self, columns: np.ndarray) -> Self:
        return replace(
            self, source=self.source.only(columns), steps=[step.only(columns) for step in self.steps]
        )

    def fit_transform(self, data: Dataset) -> Any:
        matrix = self.source.fit_transform(data)
        for step in self.steps:
            matrix = step.fit_transform(matrix, data)
        return matrix

    def transform(self, data: Dataset) -> Any:
        matrix = self.source.transform(data)
        for step in self.steps:
            matrix = step.transform(matrix, data)
        return matrix

    def names(self) -> np.ndarray:
        names = self.source.names()
        for step in self.steps:
            names = step.outputs(names)
        return names

    def logged(self) -> np.ndarray:
        """For each column of normalised values, whether it is on a log2 scale."""
        logged = np.zeros(len(self.source.names()), bool)
        for step in self.steps:
            logged = step.outputs(logged | step.logged_)
        return logged

    def cautions(self, data: Dataset) -> list[str]:
        return self.source.cautions(data) + [
            caution for step in self.steps for caution in step.cautions(data)
        ]
