"""Finds what groups the samples by person in a sheet that has no `subject` column.

A person's samples give one another away across a split, so any grouping with many small levels is tested: do a
level's samples share their class, or resemble each other, beyond chance? Only the first reads the labels, and it
decides nothing but which samples stay together.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtr

from bloodmark.dataset import Dataset
from bloodmark.io.column import Column
from bloodmark.kinds import kind_named

# Fewer or larger levels are sites, stages or subtypes.
MIN_LEVELS, LARGEST_SHARE, MIN_FILLED = 8, 0.2, 0.9
CHANCE = 0.002
# Of the samples that repeat a level: the share in its class, and the share of other samples that are less alike.
MIN_AGREEMENT, MIN_LIKENESS = 0.9, 0.75
MAX_PAIRS, STRANGERS = 200, 20
# What tells a person's samples apart in an id: its last part, its last two, or the letters that follow a number.
ID_ENDINGS = (r"[\W_]+[^\W_]*$", r"([\W_]+[^\W_]*){2}$", r"(?<=\d)[A-Za-z]+\d*$")


class Grouping(NamedTuple):
    column: str | None  # the sheet's header; None for the stems of the sample ids
    levels: np.ndarray  # each sample's; "" where it has none
    order: np.ndarray | None = None  # the levels as numbers, if they are


def find_subjects(data: Dataset, columns: Sequence[Column]) -> Grouping | None:
    """`data` has a design and one row for each sample, as the columns have."""
    groupings = [each for each in candidates(data.samples, columns) if has_many_small_levels(each.levels)]
    if not groupings:
        return None
    kind, labels = kind_named(data.kind), data.column("label")
    profiles = unit_rows(kind.copy_profiles(data)[0]) if kind.numeric else None
    strata = data.design.groupby(["label", "batch"]).ngroup().to_numpy()
    found = []
    for each in groupings:
        alike = 0 if profiles is None else likeness(each.levels, profiles, strata)
        if alike or (each.column and share_their_class(each, labels)):
            found.append((alike, each))
    # A person's aliquots are more alike than their visits, but it is the person who must stay together.
    best = max((alike for alike, _ in found), default=0)
    close = [each for alike, each in found if alike >= best - 0.1]
    return min(close, key=lambda each: len(set(each.levels.tolist())), default=None)


def candidates(samples: np.ndarray, columns: Sequence[Column]) -> Iterator[Grouping]:
    for column in columns:
        if column.is_covariate and column.name not in ("batch", "kit", "study"):
            yield Grouping(column.header, column.text, column.numbers if column.numeric else None)
    for ending in ID_ENDINGS:
        yield Grouping(None, np.array([re.sub(ending, "", sample) for sample in samples.tolist()]))


def has_many_small_levels(levels: np.ndarray) -> bool:
    sizes = np.unique(levels[levels != ""], return_counts=True)[1]
    filled = sizes.sum() >= MIN_FILLED * len(levels)
    return bool(filled and len(sizes) >= MIN_LEVELS and 1 < sizes.max() <= LARGEST_SHARE * len(levels))


def repeats_of(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample that repeats a level, and that level's sample before it."""
    order = np.argsort(levels, kind="stable")
    again = (levels[order][1:] == levels[order][:-1]) & (levels[order][1:] != "")
    return order[1:][again], order[:-1][again]


def agreement_by_chance(labels: np.ndarray) -> float:
    return (pd.Series(labels).value_counts(normalize=True) ** 2).sum()


def share_their_class(grouping: Grouping, labels: np.ndarray) -> bool:
    later, earlier = repeats_of(grouping.levels)
    by_chance = agreement_by_chance(labels)
    if grouping.order is not None:
        # Equal scores share their class too, but so do neighbouring ones.
        ordered = labels[np.unique(grouping.order, return_index=True)[1]]
        if (grouping.order % 1 > 0).any() or (ordered[1:] != ordered[:-1]).mean() < (1 - by_chance) / 2:
            return False
        # A measurement may repeat in one class only, where it was rounded more.
        by_chance = max(by_chance, agreement_by_chance(labels[later]))
    agreeing = (labels[later] == labels[earlier]).sum()
    return agreeing >= MIN_AGREEMENT * len(later) and bdtrc(agreeing - 1, len(later), by_chance) < CHANCE


def unit_rows(profiles: np.ndarray) -> np.ndarray:
    table = pd.DataFrame(profiles)
    centred = (table - table.mean()).fillna(0).to_numpy()
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)


def likeness(levels: np.ndarray, profiles: np.ndarray, strata: np.ndarray) -> float:
    """How often a sample is more like another of its level than a stranger of that one's class and batch.

    It is 0 unless that is both usual and beyond chance.
    """
    rng, wins = np.random.default_rng(0), []
    for one, other in rng.permutation(np.column_stack(repeats_of(levels)))[:MAX_PAIRS]:
        strangers = np.flatnonzero((strata == strata[other]) & (levels != levels[one]))
        if len(strangers):
            theirs = profiles[rng.permutation(strangers)[:STRANGERS]] @ profiles[one]
            wins.append(np.mean(theirs < profiles[other] @ profiles[one]))
    mean = float(np.mean(wins or [0]))
    # By chance a pair's share of wins is uniform, with a variance of 1/12.
    return mean if mean >= MIN_LIKENESS and ndtr((0.5 - mean) * np.sqrt(12 * len(wins))) < CHANCE / 4 else 0
