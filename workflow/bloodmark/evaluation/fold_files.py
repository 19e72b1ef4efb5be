"""Each fold's predictions, features and chosen settings on disk."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.evaluation.fold_loop import FoldResult
from bloodmark.tsv import write_tsv

FEATURES_KEPT = 2000
FOLD = ["repeat", "fold"]
# Beside the files for people, exact copies for later jobs.
PREDICTIONS, FEATURES, CHOICES = "predictions.parquet", "features.parquet", "choices.json"


def plain_json(value: Any) -> str:
    return json.dumps(value, indent=1, default=lambda item: item.tolist())


def write_folds(results: Iterable[FoldResult], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    predictions, features, choices = [], [], []
    for table, model in results:
        place = {name: int(table[name].iloc[0]) for name in FOLD}
        top = model.importances().head(FEATURES_KEPT)
        predictions.append(table)
        features.append(
            pd.DataFrame(place | {"feature": top.index.astype(str), "importance": top.to_numpy()})
        )
        choices.append(place | {"chosen": model.chosen})
        stem = "repeat{repeat}_fold{fold}".format(**place)
        write_tsv(table.drop(columns="group"), folder / f"{stem}.predictions.tsv")
        write_tsv(features[-1].drop(columns=FOLD), folder / f"{stem}.features.tsv")
        (folder / f"{stem}.settings.json").write_text(plain_json(model.recipe.model.params | model.chosen))
    write_whole(predictions, features, choices, folder)


def write_whole(
    predictions: list[pd.DataFrame], features: list[pd.DataFrame], choices: list[Any], folder: Path
) -> None:
    stacked(predictions, ["sample", "subject", "group", "label", "predicted"]).to_parquet(
        folder / PREDICTIONS
    )
    stacked(features, ["feature", "importance"]).to_parquet(folder / FEATURES)
    (folder / CHOICES).write_text(plain_json(choices))


def stacked(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=FOLD + columns)


def join_folders(chunks: list[Path], folder: Path) -> None:
    """The folds of several jobs, as if one had written them."""
    folder.mkdir(parents=True, exist_ok=True)
    for chunk in chunks:
        for path in chunk.glob("repeat*"):
            (folder / path.name).write_bytes(path.read_bytes())
    write_whole(
        [read_fold_predictions(chunk) for chunk in chunks],
        [read_fold_features(chunk) for chunk in chunks],
        [choice for chunk in chunks for choice in read_fold_choices(chunk)],
        folder,
    )


def read_fold_predictions(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / PREDICTIONS)


def read_fold_features(folder: Path) -> pd.DataFrame:
    """Columns: repeat, fold, feature, importance. Each fold's most important come first."""
    return pd.read_parquet(folder / FEATURES)


def read_fold_choices(folder: Path) -> list[dict[str, Any]]:
    """For each fold: repeat, fold, and what its model had `chosen`."""
    return json.loads((folder / CHOICES).read_text())
