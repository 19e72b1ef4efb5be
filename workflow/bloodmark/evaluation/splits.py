"""The outer splits of every validation scheme. Each keeps a `group` on one side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.errors import InputError, listed
from bloodmark.models.splitting import grouped_folds
from bloodmark.study.settings.analysis import ValidationSettings


class Fold(NamedTuple):
    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray


def make_folds(sheet: pd.DataFrame, validation: ValidationSettings, seed: int) -> list[Fold]:
    labels = sheet["label"].to_numpy(dtype=str)
    groups = pd.factorize(sheet["group"])[0]
    folds = []
    for repeat, tests in enumerate(test_sets(sheet, labels, groups, validation, seed), start=1):
        for number, test in enumerate(tests, start=1):
            train = np.flatnonzero(~np.isin(groups, groups[test]))
            if absent := set(labels) - set(labels[train]):
                raise InputError(
                    f"Under the scheme {validation.scheme!r}, fold {number} has no sample of class {listed(absent)} "
                    "left to train on. The class needs more subjects, or more batches."
                )
            folds.append(Fold(repeat, number, train, test))
    return folds


def leaky_folds(sheet: pd.DataFrame, validation: ValidationSettings, seed: int) -> list[Fold]:
    """Splits that ignore subjects, only ever shown as a labelled comparison."""
    return make_folds(sheet.assign(group=np.arange(len(sheet))), validation, seed)


def test_sets(
    sheet: pd.DataFrame, labels: np.ndarray, groups: np.ndarray, validation: ValidationSettings, seed: int
) -> Iterator[list[np.ndarray]]:
    """The test rows of each fold, a repeat at a time."""
    rng = np.random.default_rng(seed)
    match validation.scheme:
        case "loo" | "loso":
            yield [np.flatnonzero(groups == group) for group in np.unique(groups)]
        case "lobo":
            yield list(sheet.groupby("batch").indices.values())
        case "holdout" | "balanced":
            draws = [draw_groups(members, validation, rng) for members in groups_by_labels(labels, groups)]
            for _ in range(validation.repeats):
                yield [np.flatnonzero(np.isin(groups, np.concatenate([next(draw) for draw in draws])))]
        case _:
            strata = sheet["stratum"].to_numpy(dtype=str) if "stratum" in sheet else None
            for _ in range(validation.repeats):
                splits = grouped_folds(labels, groups, validation.folds, int(rng.integers(2**31)), strata)
                yield [test for _, test in splits]


def groups_by_labels(labels: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Groups that hold the same set of labels, such as all before-and-after pairs."""
    held = pd.crosstab(groups, labels).to_numpy() > 0
    pattern = np.unique(held, axis=0, return_inverse=True)[1]
    return [np.flatnonzero(pattern == which) for which in range(pattern.max() + 1)]


def draw_groups(
    members: np.ndarray, validation: ValidationSettings, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Endless test sets, of the members tested least so far, so that all are tested equally often."""
    balanced = validation.scheme == "balanced"
    wanted = validation.test_per_class if balanced else max(1, round(validation.test_size * len(members)))
    uses = np.zeros(len(members))
    while True:
        chosen = np.argsort(uses + rng.random(len(members)))[: min(wanted, len(members) - 1)]
        uses[chosen] += 1
        yield members[chosen]
