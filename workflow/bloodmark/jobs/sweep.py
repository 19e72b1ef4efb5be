"""The jobs that score the sub-datasets of each fragment size, and sum them up."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.evaluation.fragment_sweep import KEYS, predictions_on, sub_datasets
from bloodmark.evaluation.protocols import GROUPED, scores_by, stacked
from bloodmark.evaluation.question import load_question
from bloodmark.models.recipe import Recipe
from bloodmark.report.fragment_sweep import describe_sweep
from bloodmark.report.section import Section
from bloodmark.study.settings.analysis import Analysis, ValidationSettings
from bloodmark.study.settings.fragments import FragmentSettings


def score_size(
    matrix: Path,
    design: Path,
    cut: Path,
    measured: list[Path],
    scores: Path,
    predictions: Path,
    fragments: FragmentSettings,
    blocks: int,
    recipes: list[Recipe],
    leaky: list[ValidationSettings],
    seed: int,
) -> None:
    question = load_question(matrix, design)
    depth = np.median([json.loads(path.read_text())["reads_kept"] for path in measured])
    place = {"size": float(fragments.swept[blocks]), "reads": round(depth / blocks)}
    everything = stacked(
        [
            table.assign(sub_dataset=name, **place)
            for name, rows in sub_datasets(Dataset.load(cut), blocks, fragments)
            for table in predictions_on(rows, question, recipes, leaky)
        ]
    )
    scores_by(everything, KEYS, question, seed).to_parquet(scores)
    (everything[everything["protocol"] == GROUPED] if len(everything) else everything).to_parquet(predictions)


def sum_up(
    matrix: Path,
    design: Path,
    scores: list[Path],
    predictions: list[Path],
    sweep: Path,
    section: Path,
    analysis: Analysis,
    seed: int,
    simulated: bool,
) -> None:
    parts = [pd.read_parquet(path) for path in scores]
    table = stacked(parts).reindex(columns=parts[0].columns)
    table.to_parquet(sweep)
    honest = stacked([pd.read_parquet(path) for path in predictions])
    with Section(section, "Fragment sizes", analysis.name, simulated) as part:
        describe_sweep(part, table, honest, load_question(matrix, design), analysis, seed)
