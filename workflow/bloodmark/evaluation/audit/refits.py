"""The checks that fit models again, other than the permutation test."""

from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from bloodmark.evaluation.audit.budget import audit_folds, budget_for
from bloodmark.evaluation.audit.confounding import judge_factors
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.grouped_score import factors_to_hold_out, grouped_scores
from bloodmark.evaluation.audit.learning_curve import learning_curve
from bloodmark.evaluation.audit.optimism import leaky_scores
from bloodmark.evaluation.question import Question
from bloodmark.models.recipe import Recipe
from bloodmark.study.settings.analysis import ValidationSettings


class Refits(NamedTuple):
    leaky: pd.DataFrame  # scores
    grouped: pd.DataFrame  # scores
    learning: pd.DataFrame  # predictions

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self._asdict().items():
            table.to_parquet(folder / f"{name}.parquet", index=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(pd.read_parquet(folder / f"{name}.parquet") for name in cls._fields))


def refit(
    recipes: list[Recipe], question: Question, validation: ValidationSettings, factors: list[Factor]
) -> Refits:
    """The learning curve is the first model's."""
    first, data = recipes[0], question.data
    held_out, learning = [], pd.DataFrame()
    if question.folds:
        held_out = factors_to_hold_out(judge_factors([f for f in factors if f.technical], data.sheet))
        folds = audit_folds(question, validation, budget_for(first, *data.values.shape), first.seed)
        learning = learning_curve(first, question, folds)
    return Refits(
        leaky_scores(recipes, question, validation.folds, first.seed),
        grouped_scores(recipes, question, held_out, first.seed),
        learning,
    )
