"""The share of each class that a model should assume, whatever the cohort's own shares."""

import numpy as np

from bloodmark.errors import InputError, listed

# "balanced", "empirical", or a weight for each class.
Priors = str | dict[str, float]


def class_priors(priors: Priors, classes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if priors in ("balanced", "empirical"):
        weights = counts if priors == "empirical" else np.ones(len(classes))
        return weights / weights.sum()
    given = {str(name): weight for name, weight in priors.items()} if isinstance(priors, dict) else {}
    if set(given) != set(map(str, classes)) or not all(
        isinstance(weight, int | float) and weight > 0 for weight in given.values()
    ):
        raise InputError(
            f"The priors {priors!r} cannot be used. Give `balanced`, `empirical`, "
            f"or a positive weight for each of {listed(classes)}."
        )
    weights = np.array([given[str(name)] for name in classes], dtype=float)
    return weights / weights.sum()
