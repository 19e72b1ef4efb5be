"""How much refitting the audit affords. It follows from sizes and settings, so a rerun does the same."""

from math import prod
from typing import NamedTuple

from bloodmark.evaluation.question import Question
from bloodmark.evaluation.splits import Fold, make_folds
from bloodmark.models.recipe import Recipe
from bloodmark.study.settings.analysis import ValidationSettings

# The rough cost of one fit to a small cohort, in fits of a ridge logistic regression.
COSTS = {
    "logistic": 1,
    "naive_bayes": 1,
    "tree": 2,
    "auto": 5,
    "ft": 5,
    "mlp": 10,
    "svm_rfe": 100,
    "lstm": 100,
}
OTHER_COST = 25
SELECTION_COSTS: dict[str | None, int] = {"linear_svm": 2, "consensus": 50}
SMALL_ROWS, SMALL_FEATURES = 100, 25_000
# The permutation test keeps every fold's prepared matrix, so past this many cells it has room for one.
MOST_CELLS = 50_000_000
MOST_FOLDS = 5


class Budget(NamedTuple):
    folds: int
    scored_folds: int  # a cohort that is large, or a model that is slow, is scored on the first alone
    permutations: int
    repeats: int = 1  # of the folds that are grouped by a technical factor


# Up to each cost of a fit.
BUDGETS = (
    (30, Budget(MOST_FOLDS, MOST_FOLDS, 99, repeats=3)),
    (60, Budget(3, 3, 99)),
    (250, Budget(3, 3, 24)),
    (float("inf"), Budget(3, 1, 24)),
)


def budget_for(recipe: Recipe, rows: int, features: int) -> Budget:
    model = recipe.model
    if recipe.kind == "reads":
        features = min(features, recipe.preprocess.max_features)
    if rows * features > MOST_CELLS:
        return BUDGETS[-1][1]
    tuned = model.grid or model.tune_threshold
    fits = 1 + (model.inner_folds * prod(map(len, model.grid.values())) if tuned else 0)
    cost = COSTS.get(model.model, OTHER_COST) + SELECTION_COSTS.get(model.select, 0)
    size = (1 + rows / SMALL_ROWS) * (1 + features / SMALL_FEATURES)
    return next(budget for most, budget in BUDGETS if fits * cost * size <= most)


def one_repeat(folds: int) -> ValidationSettings:
    return ValidationSettings.model_validate({"folds": min(folds, MOST_FOLDS), "repeats": 1})


def audit_folds(question: Question, validation: ValidationSettings, budget: Budget, seed: int) -> list[Fold]:
    """One repeat of k-fold by subject, whatever the scheme, except that held-out batches stay held out."""
    if validation.scheme == "lobo":
        return sorted(question.folds, key=lambda fold: -len(fold.test))[: budget.scored_folds]
    assert question.data.sheet is not None
    # Strata would tie the folds to the labels in a way that shuffling within folds does not keep.
    sheet = question.data.sheet[["label", "group"]]
    return make_folds(sheet, one_repeat(min(validation.folds, budget.folds)), seed)[: budget.scored_folds]
