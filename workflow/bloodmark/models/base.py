"""What bloodmark asks of a classifier, and checks of its data and parameters."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bloodmark.errors import InputError, suggest


@dataclass
class Branch:
    """A node of a decision tree as a reader sees it: the condition that leads to it, and its samples by class."""

    condition: str
    counts: np.ndarray
    probabilities: np.ndarray
    children: list["Branch"]
    # Where the children's conditions name the one value that a person has for it, the first child's being "is".
    variable: str = ""


@dataclass_transform(eq_default=False)
class Classifier(ClassifierMixin, BaseEstimator):
    """Subclasses add `fit`, `predict_proba` and `feature_importances_`, and are declared `@stored`.

    Each is a dataclass, whose fields are the model's parameters.

    `fit(X, y)` is also given each of these that it names: `groups` (each row's subject, for inner folds),
    `feature_names`, and `shared` (a `SharedWork`).
    """

    classes_: np.ndarray
    n_features_in_: int
    # An ensemble that names this is fitted once for a grid of sizes, and `truncated` to each.
    size_parameter: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(eq=False, repr=False)(cls)

    @property
    def keeps_class_shares(self) -> bool:
        """Whether its probabilities are calibrated to the classes' shares in training."""
        return False

    def check_parameters(self) -> None:
        """Raise InputError for a value that no data could make valid. A run asks before any work."""

    def classify(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and calls."""
        probabilities = self.predict_proba(X)
        return probabilities, self.classes_[probabilities.argmax(axis=1)]

    def predict(self, X: Any) -> np.ndarray:
        return self.classify(X)[1]

    def choices(self) -> dict[str, Any]:
        """What the fit chose for itself, as JSON data."""
        return getattr(self, "chosen_", {})

    def named_importances(self, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features and their importances, given the names of the input's columns."""
        return names, self.feature_importances_

    def decision_trees(self, names: np.ndarray) -> dict[str, Branch]:
        """Trees that are small enough to read, by genotype encoding ("" for numbers)."""
        return {}

    def _training_data(self, X: Any, y: Any, **checks: Any) -> tuple[np.ndarray, np.ndarray]:
        """The checked matrix, and each row's position in `classes_`."""
        self.check_parameters()
        X, y = validate_data(self, X, y, **checks)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training rows hold only one class.")
        return X, codes

    def _new_data(self, X: Any, **checks: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **checks)


def shares(weights: np.ndarray) -> np.ndarray:
    """Scaled to sum to 1, unless all are 0."""
    return weights / (weights.sum() or 1)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"The model parameter {name} cannot be {value!r}. {suggest(str(value), choices)}")


def require_range(name: str, value: Any, low: float, high: float = np.inf, whole: bool = False) -> None:
    if not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:
        span = f"of at least {low}" if high == np.inf else f"from {low} to {high}"
        number = "whole number" if whole else "number"
        raise InputError(f"The model parameter {name} cannot be {value!r}. Give a {number} {span}.")
