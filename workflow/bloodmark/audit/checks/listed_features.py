"""Whether a model's list of features was picked on the samples that it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from bloodmark.audit.audit import Audit
from bloodmark.audit.budget import audit_folds
from bloodmark.audit.result import Findings, Level
from bloodmark.display.section import Section
from bloodmark.matrices import locate
from bloodmark.models.shared_work import SharedWork
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.settings.models import ModelSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.fold_loop import prepare
from bloodmark.validation.learner import FittedModel, Learner
from bloodmark.validation.splits import Fold

# A list from other work has some features that do poorly here. One that has none, although this cohort is too
# small for a choice within the folds to find them again, has seen the held-out labels.
LEADERS_PER_FEATURE, LEADING_SHARE = 3, 0.02
NEARLY_ALL = 0.9
MIN_LISTED = 5  # a shorter list can lead the ranking by luck
NOTABLE_GAP = 0.1


class Evidence(NamedTuple):
    ranks: np.ndarray  # of the listed features among all, by how well each separates this cohort's classes
    measured: int
    listed: float  # a logistic regression's AUROC on the listed features
    chosen_in_folds: float  # and on as many that are chosen within each fold


def check(audit: Audit, part: Section) -> Findings:
    cohort, plain = audit.cohort, audit.plain_spec
    if not cohort.folds or not audit.kind.numeric:
        return
    for spec in audit.specs:
        if spec.model.features and spec.input_type != "reads":
            folds = audit_folds(cohort, audit.analysis.validation, plain)
            evidence = weigh_list(spec.model.features, plain, cohort, folds)
            yield judge_list(spec.model.name, evidence, is_headline=spec is audit.specs[0])


def ranks_of(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """By the share of each column's variance that lies between the classes. 1 is the highest."""
    centre = matrix.mean(axis=0)
    between = sum(
        (labels == label).sum() * (matrix[labels == label].mean(axis=0) - centre) ** 2
        for label in set(labels)
    )
    return rankdata(-between / matrix.var(axis=0).clip(1e-12), method="ordinal")


@dataclass(frozen=True)
class BestOfFold(Learner):
    size: int

    def fit(
        self,
        preprocessor: Preprocessor,
        training: SharedWork,
        labels: np.ndarray,
        groups: np.ndarray,
        **params: Any,
    ) -> FittedModel:
        best = ranks_of(training.matrix, labels) <= self.size
        model = super().fit(preprocessor, SharedWork(training.matrix[:, best]), labels, groups, **params)
        return replace(model, selected=best)


def weigh_list(features: list[str], plain: ModelSpec, cohort: Cohort, folds: Sequence[Fold]) -> Evidence:
    features = list(dict.fromkeys(features))
    preprocessor, everyone = prepare(Learner(plain), cohort.data)
    ranks = ranks_of(everyone.matrix, cohort.data.column("label"))
    positions = locate(np.array(features), preprocessor.names())
    listing = plain.model_copy(update={"model": ModelSettings(model="logistic", features=features)})
    listed, chosen_in_folds = (
        cohort.scorer.values(cross_validate(learner, cohort.data, folds))["auroc"]
        for learner in (Learner(listing), BestOfFold(plain, len(features)))
    )
    return Evidence(
        np.where(positions < 0, len(ranks), ranks[positions]), len(ranks), listed, chosen_in_folds
    )


def judge_list(model: str, evidence: Evidence, is_headline: bool) -> tuple[Level, str]:
    ranks, size = evidence.ranks, len(evidence.ranks)
    leaders = LEADERS_PER_FEATURE * size
    scores = (
        f"A logistic regression has an AUROC of {evidence.listed:.2f} on them, and of {evidence.chosen_in_folds:.2f} "
        "on as many features chosen within each training fold."
    )
    if evidence.listed - evidence.chosen_in_folds < NOTABLE_GAP or np.median(ranks) > max(
        leaders, LEADING_SHARE * evidence.measured
    ):
        return (
            "ok",
            f"Nothing suggests that the features listed for {model} owe their score to being picked here. {scores}",
        )
    picked = (
        size >= MIN_LISTED and evidence.measured >= 3 * leaders and (ranks <= leaders).mean() >= NEARLY_ALL
    )
    return (
        "invalid" if picked and is_headline else "caution",
        f"The features listed for {model} {'look' if picked else 'may have been'} picked on these samples, which "
        f"inflates a cross-validated score: their median rank here is {np.median(ranks):.0f} of {evidence.measured:,}. "
        f"{scores} Let the model `panel` choose them within each fold, or test the list on new samples.",
    )
