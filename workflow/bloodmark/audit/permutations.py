"""A permutation test of the whole pipeline.

The folds stay fixed, so whatever never sees a label is fitted once for each fold. Labels move only within a
fold, which leaves stratified folds as likely as they were and the test exact. Each shuffle is seeded by its
number, so any jobs can share the work and reach the same result.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from typing import Self

import numpy as np
from scipy.stats import hypergeom

from bloodmark.dataset import Dataset
from bloodmark.validation.cross_validation import fit_tuned
from bloodmark.validation.fold_loop import prepared_folds
from bloodmark.validation.learner import Learner
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import Fold

ALPHA = 0.05
# Beating this many in a row gives p = 0.025.
FIRST_LOOK = 39


@dataclass
class Shuffles:
    """The scores that some jobs have found so far."""

    observed: float
    most: int  # shuffles, if the test never stops early
    subjects: int  # in the test folds
    scores: dict[int, float] = field(default_factory=dict)  # by the shuffle's number, from 0

    @property
    def first_look(self) -> int:
        return max(FIRST_LOOK, 2 * self.most // 5)

    @property
    def too_many(self) -> int:
        """So many shuffles that match the true labels rule out significance."""
        return max(2, int(ALPHA * (self.most + 1)) + 1)

    def matches(self, before: int) -> int:
        return sum(
            not score < self.observed - 1e-12 for number, score in self.scores.items() if number < before
        )

    def needs(self, number: int) -> bool:
        """The test stops when too many shuffles have matched, or when none has by the first look."""
        passed = number >= self.first_look and self.matches(self.first_look) == 0
        return number < self.most and not passed and self.matches(number) < self.too_many

    def drawn(self) -> list[float]:
        """The scores up to where the test stops."""
        return [self.scores[number] for number in takewhile(self.needs, count())]

    def p(self) -> float:
        """The exact chance, under the null, of stopping with at least this much evidence.

        Outcomes rank from a stop at the first look, through fewer matches, to later stops for too many (Besag
        and Clifford).
        """
        draws = len(self.drawn())
        allowed = self.matches(draws)
        if allowed == self.too_many:
            draws, allowed = draws - 1, allowed - 1
        p = (allowed + 1) / (draws + 1)
        if draws > self.first_look:
            # Add the runs that would have had more matches, had they not stopped at the first look.
            p += hypergeom.pmf(0, draws, np.arange(allowed + 1, draws + 1), self.first_look).sum() / (
                draws + 1
            )
        return float(p)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self) | {"scores": list(self.scores.items())}))

    @classmethod
    def load(cls, paths: Sequence[Path]) -> Self:
        parts = [json.loads(path.read_text()) for path in paths]
        return cls(**parts[0] | {"scores": dict(pair for part in parts for pair in part["scores"])})


class Permuter:
    """Refits every step that sees labels. The folds' test sets must not overlap, and must hold whole groups."""

    def __init__(
        self, learner: Learner, data: Dataset, folds: Sequence[Fold], within_folds: bool = False
    ) -> None:
        self.seed, self.labels, groups = learner.spec.seed, data.column("label"), data.column("group")
        self.outcome = Outcome(np.unique(self.labels).tolist(), learner.spec.positive)
        self.folds = list(prepared_folds(learner, data, folds))
        self.tested = np.concatenate([fold.test for fold in folds])
        self.fold_of_row = np.concatenate([[f.fold] * len(f.test) for f in folds]) if within_folds else None
        self.subjects = len(set(groups[self.tested]))
        self.shuffle = shuffler(self.labels, groups, folds)

    def score(self, labels: np.ndarray) -> float:
        parts = [
            fit_tuned(each, labels[each.fold.train]).classify(each.test_matrix)[0] for each in self.folds
        ]
        return self.outcome.metric(
            self.outcome.main_metric, labels[self.tested], np.concatenate(parts), folds=self.fold_of_row
        )

    def start(self, most: int) -> Shuffles:
        return Shuffles(self.score(self.labels), most, self.subjects)

    def draw(self, found: Shuffles, numbers: Iterable[int]) -> Shuffles:
        """Add these shuffles, for as long as what is known here leaves the test open."""
        for number in takewhile(found.needs, numbers):
            found.scores[number] = self.score(self.shuffle(np.random.default_rng([self.seed, number])))
        return found


def shuffler(
    labels: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]
) -> Callable[[np.random.Generator], np.ndarray]:
    """Subjects with one label trade it with others in their fold. A subject with several swaps its own."""
    classes, class_of_row = np.unique(labels, return_inverse=True)
    group_of_row = np.unique(groups, return_inverse=True)[1]
    # A unit is a subject's rows of one class, such as its runs from before treatment. It moves as a whole.
    units, first, unit_of_row = np.unique(
        np.column_stack([group_of_row, class_of_row]), axis=0, return_index=True, return_inverse=True
    )
    fold_of_row = np.full(len(labels), len(folds))
    for number, fold in enumerate(folds):
        fold_of_row[fold.test] = number
    paired = np.bincount(units[:, 0])[units[:, 0]] > 1
    block = np.where(paired, -1 - units[:, 0], fold_of_row[first])
    places = np.argsort(block, kind="stable")

    def shuffle(rng: np.random.Generator) -> np.ndarray:
        moved = np.empty(len(units), dtype=int)
        moved[places] = units[np.lexsort((rng.random(len(units)), block)), 1]
        return classes[moved[unit_of_row]]

    return shuffle
