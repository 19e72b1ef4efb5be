"""An analysis's classes and covariates as a design matrix and contrasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from bloodmark.audit.factors import Factor
from bloodmark.differential.least_squares import Block, estimable, least_squares
from bloodmark.study.labels import is_control
from bloodmark.validation.outcome import Outcome
from bloodmark.wording import joined

# Up to this many classes are compared in pairs. Of more, each is compared with the mean of the others.
MAX_PAIRED_CLASSES = 5


def class_contrasts(outcome: Outcome) -> pd.DataFrame:
    """A row of weights on the classes for each contrast, indexed by its name. Controls are the baseline."""
    classes = outcome.classes
    ordered = sorted(classes, key=lambda label: (label != outcome.positive, is_control(label, classes)))
    if len(classes) > MAX_PAIRED_CLASSES:
        others = dict.fromkeys(classes, -1 / (len(classes) - 1))
        weights = {f"{label} vs the rest": others | {label: 1} for label in ordered}
    else:
        weights = {f"{one} vs {other}": {one: 1, other: -1} for one, other in combinations(ordered, 2)}
    return pd.DataFrame(list(weights.values()), list(weights), classes, dtype=float).fillna(0)


def columns_of(factor: Factor) -> np.ndarray:
    """A standardised measurement, or an indicator of each category but the first."""
    values = factor.values
    if factor.numeric:
        return ((values - values.mean()) / (values.std(ddof=0) or 1)).to_numpy(float)[:, None]
    return pd.get_dummies(values, drop_first=True).to_numpy(float)


@dataclass(frozen=True)
class Design:
    labels: np.ndarray
    weights: pd.DataFrame  # contrasts x classes
    covariates: Sequence[Factor]  # known in every row

    @property
    def matrix(self) -> np.ndarray:
        classes = self.labels[:, None] == self.weights.columns.to_numpy(str)
        return np.hstack([classes, *map(columns_of, self.covariates)], dtype=float)

    @property
    def contrasts(self) -> np.ndarray:
        return np.pad(self.weights.to_numpy(), [(0, 0), (0, self.matrix.shape[1] - self.weights.shape[1])])

    def obstacles(self) -> list[str]:
        """For each contrast, why the design does not allow it; "" if it does."""
        absent = self.weights.columns.difference(self.labels)
        allowed = estimable(self.matrix, self.contrasts)
        saturated = least_squares(Block.of(np.zeros((len(self.labels), 1)), self.matrix)).df[0] < 1
        reasons = []
        for place, (_, weights) in enumerate(self.weights.iterrows()):
            if lacking := [label for label in absent if weights[label]]:
                reasons.append(f"no sample of {lacking[0]!r} has a value for every covariate")
            elif not allowed[place]:
                reasons.append(f"the classes are completely confounded with {self.confounders(place)}")
            else:
                reasons.append("the model has as many terms as there are samples" if saturated else "")
        return reasons

    def confounders(self, place: int) -> str:
        alone = [Design(self.labels, self.weights, [factor]) for factor in self.covariates]
        guilty = [one.covariates[0].shown for one in alone if not estimable(one.matrix, one.contrasts)[place]]
        return joined(guilty) if guilty else f"{joined(factor.shown for factor in self.covariates)} together"
