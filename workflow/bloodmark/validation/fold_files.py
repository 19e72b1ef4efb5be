"""Each fold's predictions, most important features and chosen settings, on disk."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bloodmark.io.tsv import write_tsv
from bloodmark.validation.cross_validation import FoldResult
from bloodmark.validation.metrics import stacked
from bloodmark.validation.outcome import without_cutoffs

FEATURES_KEPT = 2000
FOLD = ["repeat", "fold"]


class FoldRecords(NamedTuple):
    predictions: pd.DataFrame
    features: pd.DataFrame  # repeat, fold, feature, importance; each fold's most important come first
    choices: list[dict[str, Any]]  # repeat, fold, and what the model had `chosen`

    @classmethod
    def of(cls, result: FoldResult) -> "FoldRecords":
        place = {name: int(result.predictions[name].iloc[0]) for name in FOLD}
        top = result.model.importances(FEATURES_KEPT)
        features = pd.DataFrame(place | {"feature": top.index, "importance": top.to_numpy()})
        return cls(result.predictions, features, [place | {"chosen": result.model.chosen}])

    @classmethod
    def join(cls, parts: Iterable["FoldRecords"]) -> "FoldRecords":
        parts = list(parts)
        return cls(
            stacked(
                (part.predictions for part in parts),
                [*FOLD, "sample", "subject", "group", "label", "predicted"],
            ),
            stacked((part.features for part in parts), [*FOLD, "feature", "importance"]),
            [choice for part in parts for choice in part.choices],
        )

    @classmethod
    def load(cls, folder: Path) -> "FoldRecords":
        predictions, features = (
            pd.read_parquet(folder / f"{name}.parquet") for name in ("predictions", "features")
        )
        return cls(predictions, features, json.loads((folder / "choices.json").read_text()))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.predictions.to_parquet(folder / "predictions.parquet")
        self.features.to_parquet(folder / "features.parquet")
        (folder / "choices.json").write_text(plain_json(self.choices))

    def write_each_fold(self, params: dict[str, Any], folder: Path) -> None:
        """The files for people."""
        folder.mkdir(parents=True, exist_ok=True)
        tables = {
            "predictions": without_cutoffs(self.predictions).drop(columns="group"),
            "features": self.features.drop(columns=FOLD),
        }
        rows = {
            "predictions": self.predictions.groupby(FOLD).indices,
            "features": self.features.groupby(FOLD).indices,
        }
        for choice in self.choices:
            stem = "repeat{repeat}_fold{fold}".format(**choice)
            for name, table in tables.items():
                own = rows[name].get((choice["repeat"], choice["fold"]), [])
                write_tsv(table.iloc[own], folder / f"{stem}.{name}.tsv")
            (folder / f"{stem}.settings.json").write_text(plain_json(params | choice["chosen"]))

    def rankings(self) -> dict[tuple[int, int], list[str]]:
        """Each fold's features, the most important first."""
        return self.features.groupby(FOLD)["feature"].agg(list).to_dict()


def plain_json(value: Any) -> str:
    return json.dumps(value, indent=1, default=lambda item: item.tolist())
