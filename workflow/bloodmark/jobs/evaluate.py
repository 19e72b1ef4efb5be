"""The jobs that fit models."""

from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.evaluation.fold_files import join_folders, write_folds
from bloodmark.evaluation.fold_loop import predict_samples, run_folds
from bloodmark.evaluation.question import load_question
from bloodmark.models.recipe import Recipe


def run_chunk(matrix: Path, design: Path, folder: Path, recipe: Recipe, chunk: int, chunks: int) -> None:
    question = load_question(matrix, design)
    total = len(question.folds)
    folds = question.folds[total * chunk // chunks : total * (chunk + 1) // chunks]
    write_folds(run_folds(recipe, question.data, folds), folder)


def fit_final(
    matrix: Path,
    design: Path,
    chunks: list[Path],
    folds: Path,
    model: Path,
    tested: Path,
    recipe: Recipe,
    reading: dict[str, Any],
    labelling: dict[str, Any],
    simulated: bool,
) -> None:
    from bloodmark.models.familiarity import describe_training
    from bloodmark.models.storage import save_model

    join_folders(chunks, folds)
    question = load_question(matrix, design)
    fitted = recipe.fit(question.data)
    about = {
        "reading": reading,
        "notes": question.data.notes,
        "simulated": simulated,
        "labelling": labelling,
        "subjects": sorted(set(question.data.column("subject").tolist())),
    }
    save_model(fitted, describe_training(fitted, question.data), about, model)
    held_out = question.held_out
    (pd.DataFrame() if held_out is None else predict_samples(fitted, held_out, repeat=1)).to_parquet(tested)
