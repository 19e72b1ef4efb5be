"""Scores of a predictions table, with intervals that resample subjects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from bloodmark.matrices import chunks
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.scoring import Scores, known_mean

RESAMPLES = 1000
# In cross-validation each subject also trains the models that score the others, which resampling fixed
# predictions cannot see. That multiplies the standard error by between 1 (a stable model) and the root of 2.
SHARED_TRAINING = 1.25
SCORE_COLUMNS = ["metric", "value", "ci_low", "ci_high"]


class Estimate(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Scorer:
    """Takes tables with `repeat`, `group`, `label`, `predicted` and the outcome's columns."""

    outcome: Outcome
    seed: int
    cross_validated: bool = True
    # For folds that are batches. Each one's model learnt other class shares, so two folds' scores do not compare.
    within_folds: bool = False

    def weighted(self, predictions: pd.DataFrame, group_weights: np.ndarray) -> Scores:
        """Each repeat's folds are pooled and scored, then the repeats averaged. Groups are in sorted order."""
        groups = pd.factorize(predictions["group"], sort=True)[0]
        repeats = []
        for rows in predictions.groupby("repeat").indices.values():
            own, blocks = predictions.iloc[rows], chunks(len(group_weights), len(rows))
            parts = [
                self.outcome.scores(own, group_weights[block][:, groups[rows]], self.within_folds)
                for block in blocks
            ]
            repeats.append({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
        return {name: known_mean([scores[name] for scores in repeats]) for name in repeats[0]}

    def values(self, predictions: pd.DataFrame) -> dict[str, float]:
        ones = np.ones((1, predictions["group"].nunique()))
        return {name: float(value[0]) for name, value in self.weighted(predictions, ones).items()}

    def group_weights(self, predictions: pd.DataFrame) -> np.ndarray:
        """How often each group is drawn, within its stratum. The first row is the cohort as it is."""
        rng = np.random.default_rng(self.seed)
        groups = pd.factorize(predictions["group"], sort=True)[0]
        weights = np.ones((1 + RESAMPLES, groups.max() + 1))
        for members in self.outcome.strata(predictions["label"].to_numpy(dtype=str), groups):
            weights[1:, members] = rng.multinomial(
                len(members), np.full(len(members), 1 / len(members)), RESAMPLES
            )
        return weights

    def estimate(
        self, resampled: np.ndarray, subjects: int, limits: tuple[float, float] = (-1, 1)
    ) -> Estimate:
        """The first value, and Hesterberg's expanded percentiles of the rest for a stratum of so many subjects.

        Plain percentiles are too narrow in small cohorts. The default `limits` are those of a difference in shares.
        """
        size = max(2, subjects)
        tail = special.ndtr(special.stdtrit(size - 1, 0.025) * np.sqrt(size / (size - 1)))
        known = resampled[1:][np.isfinite(resampled[1:])]
        low, middle, high = np.quantile(known, [tail, 0.5, 1 - tail]) if len(known) else [np.nan] * 3
        stretch = SHARED_TRAINING if self.cross_validated else 1
        low, high = np.clip([middle + stretch * (end - middle) for end in (low, high)], *limits)
        return Estimate(float(resampled[0]), float(low), float(high))

    def intervals(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Every score, in `SCORE_COLUMNS`."""
        labels = predictions["label"].to_numpy(dtype=str)
        subjects, rows = self.outcome.smallest_stratum(predictions), []
        for name, resampled in self.weighted(predictions, self.group_weights(predictions)).items():
            value, low, high = self.estimate(resampled, subjects, self.outcome.limits(name))
            floor, ceiling = self.outcome.least_interval(name, value, predictions)
            bounds = (value, min(low, floor, value), max(high, ceiling, value))
            rows.append((name, *(bounds if self.outcome.is_defined(name, labels) else [np.nan] * 3)))
        return pd.DataFrame(rows, columns=SCORE_COLUMNS)

    def by(self, predictions: pd.DataFrame, *keys: str, overall: bool = False) -> pd.DataFrame:
        """`intervals` for each combination of `keys`. With `overall`, no class is scored against the rest."""
        if predictions.empty:
            return pd.DataFrame(columns=[*keys, *SCORE_COLUMNS])
        scores = pd.concat(
            self.intervals(part).assign(**dict(zip(keys, values, strict=True)))
            for values, part in predictions.groupby(list(keys), sort=False)
        )
        wanted = scores[scores["metric"].isin(self.outcome.metrics)] if overall else scores
        return wanted[[*keys, *SCORE_COLUMNS]].reset_index(drop=True)

    def paired(self, tables: Sequence[pd.DataFrame], metric: str | None = None) -> "Paired":
        """One score of several predictors, under the same resamples of the first one's subjects."""
        first, name = tables[0], metric or self.outcome.main_metric
        weights = self.group_weights(first)
        # Repeated hold-outs need not have tested every subject that another table did.
        scores = [
            self.weighted(table[table["group"].isin(first["group"])], weights)[name] for table in tables
        ]
        return Paired(scores, partial(self.estimate, subjects=self.outcome.smallest_stratum(first)))

    def difference(self, first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
        """The main score of the first, less that of the second on the same subjects."""
        (one, other), estimate = self.paired([first, second])
        return estimate(one - other)

    def differences(self, tables: dict[str, pd.DataFrame], pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """`difference` for each pair of names. Each table is resampled once, however many pairs it is in."""
        rows = []
        if pairs:
            resampled, estimate = self.paired(list(tables.values()))
            scores = dict(zip(tables, resampled, strict=True))
            rows = [(first, second, *estimate(scores[first] - scores[second])) for first, second in pairs]
        return pd.DataFrame(rows, columns=["first", "second", "difference", "ci_low", "ci_high"])


class Paired(NamedTuple):
    scores: list[np.ndarray]
    estimate: Callable[[np.ndarray], Estimate]  # of any contrast among them


def stacked(tables: Iterable[pd.DataFrame], columns: Sequence[str] = ()) -> pd.DataFrame:
    """One table, which has only `columns` where none has a row."""
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)


def by_model(names: Sequence[str], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table, led by a column that names the model of each."""
    named = [
        table.assign(model=name)[["model", *table.columns]] for name, table in zip(names, tables, strict=True)
    ]
    return stacked(named, named[0].columns)
