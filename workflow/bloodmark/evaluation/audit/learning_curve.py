"""Whether more subjects would be likely to help."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from bloodmark.evaluation.audit.finding import Finding, with_interval
from bloodmark.evaluation.fold_loop import cross_validate
from bloodmark.evaluation.metrics import paired_difference
from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import Fold, groups_by_labels
from bloodmark.models.recipe import Recipe

SHARES = (0.25, 0.5, 0.75, 1.0)
FEWEST_PER_CLASS = 3
NOTABLE_GAIN = 0.02


def learning_curve(recipe: Recipe, question: Question, folds: Sequence[Fold]) -> pd.DataFrame:
    """Predictions of the same test rows from nested training sets, with their mean size in `subjects`."""
    labels, groups = question.data.column("label"), question.data.column("group")
    curve = {}
    for share in SHARES:
        smaller = [
            fold._replace(train=some_subjects(fold.train, labels, groups, share, recipe.seed))
            for fold in folds
        ]
        curve[round(np.mean([len(set(groups[fold.train])) for fold in smaller]))] = smaller
    return pd.concat(
        cross_validate(recipe, question.data, f).assign(subjects=size) for size, f in curve.items()
    )


def some_subjects(
    rows: np.ndarray, labels: np.ndarray, groups: np.ndarray, share: float, seed: int
) -> np.ndarray:
    codes = pd.factorize(groups[rows])[0]
    rng = np.random.default_rng(seed)
    kept = [
        rng.permutation(members)[: max(FEWEST_PER_CLASS, ceil(share * len(members)))]
        for members in groups_by_labels(labels[rows], codes)
    ]
    return rows[np.isin(codes, np.concatenate(kept))]


def check_learning(model: str, curve: pd.DataFrame, question: Question, seed: int) -> list[Finding]:
    sizes = np.unique(curve["subjects"])
    if len(sizes) < 2:
        return []
    half, full = sizes[np.abs(sizes[:-1] - sizes[-1] / 2).argmin()], sizes[-1]
    larger, smaller = (curve[curve["subjects"] == size] for size in (full, half))
    gain = paired_difference(larger, smaller, question.classes, question.positive, seed)
    helps = gain[1] > 0 and gain[0] >= NOTABLE_GAIN
    outlook = "More subjects would probably help." if helps else "That is no clear or notable gain."
    message = (
        f"Training {model} on {full} subjects in place of {half} changes its AUROC by {with_interval(*gain)}."
    )
    return [Finding("learning_curve", "ok", f"{message} {outlook}")]
