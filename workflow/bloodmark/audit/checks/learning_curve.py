"""Whether more subjects would be likely to help."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from bloodmark.audit.audit import Audit
from bloodmark.audit.budget import audit_folds
from bloodmark.audit.result import FIGURE_SIZE, Findings
from bloodmark.display.scores import side_by_side
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.splits import Fold, groups_by_labels
from bloodmark.wording import with_interval

SHARES = (0.25, 0.5, 0.75, 1.0)
MIN_PER_CLASS = 3
NOTABLE_GAIN = 0.02


def learning_curve(learner: Learner, cohort: Cohort, folds: Sequence[Fold]) -> pd.DataFrame:
    """Predictions of the same test rows from nested training sets, with their mean size in `subjects`."""
    labels, groups = cohort.data.column("label"), cohort.data.column("group")
    curve = {}
    for share in SHARES:
        smaller = [
            fold._replace(train=some_subjects(fold.train, labels, groups, share, cohort.seed))
            for fold in folds
        ]
        curve[round(np.mean([len(set(groups[fold.train])) for fold in smaller]))] = smaller
    return pd.concat(
        cross_validate(learner, cohort.data, f).assign(subjects=size) for size, f in curve.items()
    )


def some_subjects(
    rows: np.ndarray, labels: np.ndarray, groups: np.ndarray, share: float, seed: int
) -> np.ndarray:
    codes = pd.factorize(groups[rows])[0]
    rng = np.random.default_rng(seed)
    kept = [
        rng.permutation(members)[: max(MIN_PER_CLASS, ceil(share * len(members)))]
        for members in groups_by_labels(labels[rows], codes)
    ]
    return rows[np.isin(codes, np.concatenate(kept))]


def judge_learning(model: str, curve: pd.DataFrame, scorer: Scorer) -> Findings:
    sizes = np.unique(curve["subjects"])
    if len(sizes) < 2:
        return
    half, full = sizes[np.abs(sizes[:-1] - sizes[-1] / 2).argmin()], sizes[-1]
    gain = scorer.difference(*(curve[curve["subjects"] == size] for size in (full, half)))
    helps = gain.ci_low > 0 and gain.value >= NOTABLE_GAIN
    outlook = "More subjects would probably help." if helps else "More subjects gave no clear improvement."
    change = with_interval(gain.value, gain.ci_low, gain.ci_high)
    yield (
        "ok",
        f"Training {model} on {full} subjects in place of {half} changes its AUROC by {change}. {outlook}",
    )


def check(audit: Audit, part: Section) -> Findings:
    cohort, first = audit.cohort, audit.learners[0]
    if not cohort.folds:
        return
    curve = learning_curve(first, cohort, audit_folds(cohort, audit.analysis.validation, first.spec))
    yield from judge_learning(audit.names[0], curve, cohort.scorer)
    table = side_by_side(cohort.scorer.by(curve, "subjects"), ["subjects"]).reset_index()
    caption = f"The {audit.names[0]} model trained on fewer subjects, with 95% intervals. The dashed line is chance."
    with part.figure("learning_curve", table, caption, FIGURE_SIZE) as figure:
        axes = figure.subplots()
        axes.plot(table["subjects"], table["auroc"], marker="o")
        axes.fill_between(table["subjects"], table["ci_low"], table["ci_high"], alpha=0.15)
        axes.axhline(cohort.outcome.chance, **CHANCE_LINE)
        axes.set(xlabel="Subjects in training", ylabel="AUROC", ylim=(0, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
