"""Repeated measurements, split into what varies between subjects and what varies within them.

Each of these strata has a residual variance of its own for each feature. One correlation for all features, as limma's
duplicateCorrelation assumes, would overstate the evidence for those that differ most between people.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from bloodmark.differential.least_squares import Block, estimable, least_squares, ratio

Stratum = Literal["between", "within"]
MIN_WITHIN_DF = 2


@dataclass(frozen=True)
class Runs:
    """Consecutive rows that belong together."""

    ids: np.ndarray  # of each row, ascending from 0

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.ids, prepend=-1))

    def sums(self, array: np.ndarray) -> np.ndarray:
        return np.add.reduceat(array, self.starts, axis=1, dtype=float)

    def means(self, block: Block) -> Block:
        """Weighted, and with the sum of their weights."""
        total = self.sums(block.weights)
        shares = ratio(block.weights, total[:, self.ids])
        return Block(self.sums(block.values * shares), total, self.sums(block.design * shares[..., None]))

    def centred(self, block: Block) -> Block:
        """The same fit as a term for each run would give, without the terms."""
        means = self.means(block)
        values, design = block.values - means.values[:, self.ids], block.design - means.design[:, self.ids]
        return Block(values, block.weights, design, (means.weights > 0).sum(axis=1))

    def averaged(self, block: Block) -> Block:
        """One row for each run. A longer run weighs more only as far as its rows are independent."""
        if len(self.starts) == len(self.ids):
            return block
        means, sizes = self.means(block), self.sums(block.weights > 0)
        weights = ratio(means.weights, sizes)
        if (sizes == sizes[:, :1]).all():
            return means._replace(weights=weights)
        inverse = ratio(np.ones_like(sizes), sizes)
        typical = ratio(inverse.sum(axis=1), (sizes > 0).sum(axis=1))[:, None]
        shared = self.correlation(block, weights, typical[:, 0])[:, None]
        gain = ratio(shared + (1 - shared) * typical, shared + (1 - shared) * inverse)
        return means._replace(weights=weights * gain)

    def correlation(self, block: Block, run_weights: np.ndarray, mean_inverse_size: np.ndarray) -> np.ndarray:
        """Each feature's intraclass correlation, by the method of moments; 1 where the data cannot show it."""
        fit, rows = least_squares(block), (block.weights > 0).sum(axis=1)
        runs, rank = (run_weights > 0).sum(axis=1), rows - fit.df
        means = ratio(self.sums(fit.residuals * block.weights), self.sums(block.weights))
        within = ratio((block.weights * (fit.residuals - means[:, self.ids]) ** 2).sum(axis=1), rows - runs)
        of_means = (run_weights * means**2).sum(axis=1) / np.maximum(runs - rank, 1)
        between = np.maximum(of_means - within * mean_inverse_size, 0)
        return 1 - ratio(within, within + between)


@dataclass(frozen=True)
class Layout:
    """How a study's rows repeat its subjects."""

    order: np.ndarray  # of the rows, which the rest follows
    visits: Runs  # of rows: those of a subject that no contrast tells apart
    subjects: Runs  # of the means of those
    strata: tuple[Stratum, ...]

    @classmethod
    def of(cls, design: np.ndarray, contrasts: np.ndarray, subjects: np.ndarray) -> Self:
        keys = np.column_stack([np.unique(subjects, return_inverse=True)[1], design @ contrasts.T])
        distinct, visit = np.unique(keys, axis=0, return_inverse=True)
        order = np.argsort(visit, kind="stable")
        visits, people = Runs(visit[order]), Runs(distinct[:, 0].astype(int))
        within = people.centred(visits.means(Block.of(np.zeros((len(order), 1)), design[order])))
        strata: tuple[Stratum, ...] = ("between",)
        if np.bincount(people.ids).min() > 1 and estimable(within.design[0], contrasts).all():
            strata = ("within",)
        elif least_squares(within).df[0] >= MIN_WITHIN_DF:
            strata = ("within", "between")
        return cls(order, visits, people, strata)

    def split(self, block: Block) -> list[Block]:
        """A block for each stratum."""
        means = self.visits.averaged(block)
        take = {"within": self.subjects.centred, "between": self.subjects.averaged}
        return [take[stratum](means) for stratum in self.strata]

    def as_fitted(self, block: Block) -> Block:
        """Every row, with a term for each subject if the design is wholly paired."""
        if self.strata != ("within",):
            return block
        return Runs(self.subjects.ids[self.visits.ids]).centred(block)
