"""How much refitting the audit affords. It follows from sizes and settings, so a rerun does the same."""

from math import prod
from typing import NamedTuple

from bloodmark.kinds import kind_named
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.splits import MAX_CHEAP_FOLDS, Fold, make_folds, one_repeat

SELECTION_COSTS: dict[str | None, int] = {"linear_svm": 2, "consensus": 50}
SMALL_ROWS, SMALL_FEATURES = 100, 25_000
# The permutation test keeps every fold's prepared matrix, so past this many cells it has room for one.
MAX_CELLS = 50_000_000


class Budget(NamedTuple):
    folds: int
    scored_folds: int  # a cohort that is large, or a model that is slow, is scored on the first alone
    permutations: int
    repeats: int = 1  # of the folds that are grouped by a technical factor


# Up to each cost of a fit.
BUDGETS = (
    (30, Budget(MAX_CHEAP_FOLDS, MAX_CHEAP_FOLDS, 99, repeats=3)),
    (60, Budget(3, 3, 99)),
    (250, Budget(3, 3, 24)),
    (float("inf"), Budget(3, 1, 24)),
)


def budget_for(spec: ModelSpec, rows: int, features: int) -> Budget:
    model = spec.model
    if kind_named(spec.kind).table is None:
        features = min(features, spec.preprocess.max_features)
    if rows * features > MAX_CELLS:
        return BUDGETS[-1][1]
    fits = 1 + (model.inner_folds * prod(map(len, model.grid.values())) if model.tuned else 0)
    cost = model.traits.cost + SELECTION_COSTS.get(model.select, 0)
    size = (1 + rows / SMALL_ROWS) * (1 + features / SMALL_FEATURES)
    return next(budget for most, budget in BUDGETS if fits * cost * size <= most)


def audit_folds(cohort: Cohort, validation: ValidationSettings, spec: ModelSpec) -> list[Fold]:
    """One repeat of k-fold by subject, whatever the scheme, except that held-out batches stay held out."""
    budget = budget_for(spec, *cohort.data.values.shape)
    if validation.scheme == "lobo":
        return sorted(cohort.folds, key=lambda fold: -len(fold.test))[: budget.scored_folds]
    # Strata would tie the folds to the labels in a way that shuffling within folds does not keep.
    sheet = cohort.data.design[["label", "group"]]
    return make_folds(sheet, one_repeat(min(validation.folds, budget.folds)), cohort.seed)[
        : budget.scored_folds
    ]
