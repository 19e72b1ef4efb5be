"""What classifiers of numeric matrices share: checks of data and parameters, and the call."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bloodmark.errors import InputError, suggest


class MatrixClassifier(ClassifierMixin):
    """Subclasses add `BaseEstimator`, `fit` and `predict_proba`."""

    n_features_in_: int

    def check_parameters(self) -> None:
        """Raise InputError for a value that no data could make valid. A run asks before any work."""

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

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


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
