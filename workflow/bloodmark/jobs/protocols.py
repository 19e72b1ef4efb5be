"""An analysis's scores under the honest protocol and the leaky ones."""

from pathlib import Path

import pandas as pd

from bloodmark.evaluation.protocols import GROUPED, leaky_predictions, scores_by, stacked
from bloodmark.evaluation.question import load_question
from bloodmark.models.recipe import Recipe
from bloodmark.study.settings.analysis import ValidationSettings


def score(
    matrix: Path,
    design: Path,
    predictions: Path,
    scores: Path,
    recipes: list[Recipe],
    leaky: list[ValidationSettings],
    seed: int,
) -> None:
    question = load_question(matrix, design)
    tables = [pd.read_parquet(predictions).assign(protocol=GROUPED)]
    tables += [table for recipe in recipes for table in leaky_predictions(recipe, question.data, leaky)]
    scores_by(stacked(tables), ["model", "protocol"], question, seed).to_parquet(scores)
