"""The audit's jobs that fit models."""

import json
from pathlib import Path

from bloodmark.evaluation.audit.budget import audit_folds, budget_for
from bloodmark.evaluation.audit.factors import sheet_factors
from bloodmark.evaluation.audit.permutation import permutation_test
from bloodmark.evaluation.audit.refits import refit
from bloodmark.evaluation.question import load_question
from bloodmark.models.recipe import Recipe
from bloodmark.study.settings.analysis import ValidationSettings


def permute(
    matrix: Path,
    design: Path,
    test: Path,
    recipe: Recipe,
    validation: ValidationSettings,
    permutations: int | None,
) -> None:
    question = load_question(matrix, design)
    result = None
    if question.folds:
        budget = budget_for(recipe, *question.data.values.shape)
        folds = audit_folds(question, validation, budget, recipe.seed)
        result = permutation_test(recipe, question.data, folds, permutations or budget.permutations)
    test.write_text(json.dumps(result))


def resplit(
    matrix: Path,
    design: Path,
    folder: Path,
    recipes: list[Recipe],
    validation: ValidationSettings,
    technical: list[str],
    label: str,
) -> None:
    question = load_question(matrix, design)
    refit(recipes, question, validation, sheet_factors(question.data.sheet, technical, label)).save(folder)
