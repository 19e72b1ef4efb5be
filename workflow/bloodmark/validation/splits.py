"""The outer splits of every validation scheme. Each keeps a `group` on one side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.io.column import LANES
from bloodmark.models.splitting import grouped_folds
from bloodmark.settings.analysis import ValidationSettings

MAX_CHEAP_FOLDS = 5


class Fold(NamedTuple):
    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray


def make_folds(sheet: pd.DataFrame, validation: ValidationSettings, seed: int) -> list[Fold]:
    labels = sheet["label"].to_numpy(dtype=str)
    groups = pd.factorize(sheet["group"])[0]
    folds, rng = [], np.random.default_rng(seed)
    strata = groups_by_labels(labels, groups) if validation.scheme in ("loo", "loso") else []
    for repeat, tests in enumerate(held_out_rows(sheet, labels, groups, validation, seed), start=1):
        for number, test in enumerate(tests, start=1):
            train = np.flatnonzero(
                ~np.isin(groups, [*groups[test], *counterweights(groups[test[0]], strata, rng)])
            )
            if absent := set(labels) - set(labels[train]):
                raise InputError(
                    f"Under the scheme {validation.scheme!r}, fold {number} has no sample of class {listed(absent)} "
                    "left to train on. The class needs more subjects, or more batches."
                )
            folds.append(Fold(repeat, number, train, test))
    return folds


def counterweights(tested: int, strata: list[np.ndarray], rng: np.random.Generator) -> list[int]:
    """A subject of each other class to leave out of training too, so that every training set has the same shares.

    Otherwise a held-out subject's own class is always the one short, and pooled scores fall below chance.
    """
    return [rng.choice(members) for members in strata if tested not in members and len(members) > 1]


def inner_folds(data: Dataset, folds: int, seed: int, strata: bool = True) -> list[Fold]:
    """Folds of subjects within some training rows; none if a class has only one subject."""
    finer = data.column("stratum") if strata and any(data.column("stratum")) else None
    splits = grouped_folds(data.column("label"), data.column("group"), folds, seed, finer)
    return [Fold(1, number, *split) for number, split in enumerate(splits, start=1)]


def leaky_folds(sheet: pd.DataFrame, validation: ValidationSettings, seed: int) -> list[Fold]:
    """Splits that ignore subjects, only ever shown as a labelled comparison."""
    return make_folds(sheet.assign(group=np.arange(len(sheet))), validation, seed)


def one_repeat(folds: int) -> ValidationSettings:
    return ValidationSettings.model_validate({"folds": min(folds, MAX_CHEAP_FOLDS), "repeats": 1})


def linked(count: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each of `count` things, the number of its set once each of `one` is joined with that of `other`."""
    links = coo_array((np.ones(len(one)), (one, other)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def joined_by_level(units: np.ndarray, levels: pd.Series) -> np.ndarray:
    """Each row's set, when rows that share a unit or a level are joined. A sample's lanes can have two levels."""
    each = levels.reset_index(drop=True).dropna().str.split(LANES).explode()
    nodes = len(units) + pd.factorize(each)[0]
    return linked(nodes.max() + 1, units[each.index], nodes)[units]


def held_out_rows(
    sheet: pd.DataFrame, labels: np.ndarray, groups: np.ndarray, validation: ValidationSettings, seed: int
) -> Iterator[list[np.ndarray]]:
    """The test rows of each fold, a repeat at a time."""
    rng = np.random.default_rng(seed)
    match validation.scheme:
        case "loo" | "loso":
            yield [np.flatnonzero(groups == group) for group in np.unique(groups)]
        case "lobo":
            batches = joined_by_level(pd.factorize(sheet["batch"], sort=True)[0], sheet["batch"])
            if not batches.any():
                raise InputError(
                    "The scheme `lobo` cannot hold out a batch, since samples with lanes in several batches link "
                    "them all. Choose another scheme, or give each sample one batch."
                )
            yield [np.flatnonzero(batches == batch) for batch in np.unique(batches)]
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
    classes = np.unique(labels, return_inverse=True)[1]
    held = np.zeros((groups.max() + 1, classes.max() + 1), bool)
    held[groups, classes] = True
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
