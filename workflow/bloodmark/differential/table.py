"""Every feature's test in every contrast, as differential.tsv holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from bloodmark.audit.factors import Factor
from bloodmark.differential.design import Design
from bloodmark.differential.linear import Tests, moderated_tests
from bloodmark.differential.logistic import odds_ratio_tests
from bloodmark.kinds._kind import Abundances

# Those of differential.tsv after `analysis`.
COLUMNS = [
    *(
        "contrast",
        "feature",
        "name",
        "log2_fold_change",
        "ci_low",
        "ci_high",
        "p",
        "fdr",
        "fdr_all_contrasts",
    ),
    *(
        "statistic",
        "df",
        "mean",
        "n_a",
        "n_b",
        "odds_ratio",
        "difference",
        "adjusted_for",
        "lost_with",
        "note",
    ),
]
SIGNIFICANT = 0.05
# A feature needs a value in half of each class, within these limits. One that is seen in a handful of a large
# cohort, such as a drug, is far from normal, and was the commonest false finding when real labels were shuffled.
MIN_SUBJECTS, AMPLE_SUBJECTS = 2, 10


@dataclass(frozen=True)
class Comparison:
    """What is compared, whatever it is adjusted for."""

    abundances: Abundances
    rows: pd.DataFrame  # label and group, indexed as covariates are
    weights: pd.DataFrame  # contrasts x classes

    def where(self, chosen: np.ndarray) -> "Comparison":
        return replace(self, abundances=self.abundances.take(chosen), rows=self.rows[chosen])

    @property
    def subjects(self) -> np.ndarray:
        return self.rows["group"].to_numpy(str)

    def design(self, covariates: Sequence[Factor]) -> Design:
        own = [replace(factor, values=factor.values[self.rows.index]) for factor in covariates]
        return Design(self.rows["label"].to_numpy(str), self.weights, own)

    def tests(self, covariates: Sequence[Factor]) -> pd.DataFrame:
        """A row for each contrast and feature, in that order. `effect` is on the feature's own scale."""
        design, values = self.design(covariates), self.abundances.values
        obstacles = design.obstacles()
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        found = np.full((len(Tests._fields), values.shape[1], len(obstacles)), np.nan)
        if varies.any() and not all(obstacles):
            found[:, varies] = self.fit(design, varies)
        parts = []
        for place, (name, weights) in enumerate(self.weights.iterrows()):
            (n_a, enough_a), (n_b, enough_b) = (
                self.measured(weights[design.labels].to_numpy() * sign > 0) for sign in (1, -1)
            )
            tests = pd.DataFrame(found[:, :, place].T, columns=Tests._fields)
            notes = np.full(len(tests), "", object)
            # Each reason replaces the less telling ones before it.
            notes[tests["p"].isna()] = "too few subjects are left to estimate both the model and its error"
            notes[~varies] = "the values do not vary"
            notes[~(enough_a & enough_b)] = "too few subjects of a class have a value"
            if obstacles[place]:
                notes[:] = obstacles[place]
            tests[notes != ""] = np.nan
            described = {"contrast": name, "feature": self.abundances.features, "n_a": n_a, "n_b": n_b}
            parts.append(tests.assign(**described, note=notes, fdr=benjamini_hochberg(tests["p"])))
        table = pd.concat(parts, ignore_index=True).rename(columns={"estimate": "effect"})
        return table.assign(fdr_all_contrasts=benjamini_hochberg(table["p"]))

    def fit(self, design: Design, columns: np.ndarray) -> Tests:
        given = self.abundances
        values = given.values if columns.all() else given.values[:, columns]
        if given.binary:
            return odds_ratio_tests(values, design.matrix, design.contrasts)
        return moderated_tests(
            values, design.matrix, design.contrasts, self.subjects, given.library_sizes, given.logged[columns]
        )

    def measured(self, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many subjects of these rows have a value of each feature, and whether that is enough."""
        known, subjects = ~np.isnan(self.abundances.values[side]), self.subjects[side]
        if len(set(subjects)) < len(subjects):
            known = pd.DataFrame(known).groupby(subjects).any().to_numpy()
        count = known.sum(axis=0)
        return count, count >= np.clip(len(known) / 2, MIN_SUBJECTS, AMPLE_SUBJECTS)


def benjamini_hochberg(p: pd.Series) -> pd.Series:
    """NaN is a test that was not made."""
    made = p.dropna()
    return pd.Series(false_discovery_control(made), made.index, float).reindex(p.index)


def with_effect_columns(tests: pd.DataFrame, abundances: Abundances) -> pd.DataFrame:
    """Each effect in the column that says what it is."""
    features = pd.DataFrame({"logged": abundances.logged, "mean": abundances.means}, abundances.features)
    table = tests.join(features, on="feature")
    effect, logged = table["effect"], table["logged"]
    return table.assign(
        log2_fold_change=effect.where(logged),
        difference=effect.mask(logged),
        odds_ratio=2**effect if abundances.binary else np.nan,
    )
