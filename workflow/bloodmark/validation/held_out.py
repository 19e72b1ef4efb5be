"""Samples that no step of a model's training saw: a test split, a held-out study or a new cohort."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.io.column import LANES, find_column
from bloodmark.study.labels import MIN_SUBJECTS
from bloodmark.validation.metrics import by_model, stacked
from bloodmark.validation.splits import Fold

PREDICTION_COLUMNS = ["sample", "subject", "group", "label", "predicted", "distance", "unlike_training"]


class HeldOut(NamedTuple):
    """Each table may be led by columns that tell several apart, such as `model` and `study`."""

    predictions: pd.DataFrame  # with each sample's `distance` from training, and `unlike_training`
    shifts: pd.DataFrame  # feature, shift (of its mean, in training standard deviations), importance

    @classmethod
    def join(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        return cls(
            stacked((part.predictions for part in parts), PREDICTION_COLUMNS),
            stacked((part.shifts for part in parts), ["feature", "shift", "importance"]),
        )

    @classmethod
    def load(cls, folders: Sequence[Path], models: Sequence[str]) -> "HeldOut":
        """One folder for each model, or none at all."""
        if not folders:
            return cls(pd.DataFrame(), pd.DataFrame())
        return cls(
            *(
                by_model(models, [pd.read_parquet(f / f"{name}.parquet") for f in folders])
                for name in cls._fields
            )
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self._asdict().items():
            table.to_parquet(folder / f"{name}.parquet")

    def led_by(self, **columns: str) -> "HeldOut":
        return HeldOut(*(table.assign(**columns)[[*columns, *table.columns]] for table in self))


class StudySplits(NamedTuple):
    folds: dict[str, Fold]  # by the study that each holds out
    refused: dict[str, str]  # why each other study cannot be held out
    unassigned: list[str]  # samples with no study, or with lanes in several: they are on neither side


def study_splits(data: Dataset) -> StudySplits:
    """A subject who is in several studies, or has a near copy in another, never trains the model that scores them."""
    column = find_column(data.sheet_columns, "study")
    assert column is not None
    studies, groups, labels = column.text, data.column("group"), data.column("label")
    known = (studies != "") & (np.char.find(studies, LANES) < 0)
    splits = StudySplits({}, {}, np.unique(data.samples[~known]).tolist())
    for number, study in enumerate(np.unique(studies[known]).tolist(), start=1):
        tested = studies == study
        trained = known & ~np.isin(groups, groups[tested])
        left = {label: len(set(groups[trained & (labels == label)])) for label in np.unique(labels).tolist()}
        if len(set(groups[tested])) < MIN_SUBJECTS:
            splits.refused[study] = f"it has fewer than {MIN_SUBJECTS} subjects"
        elif left[rarest := min(left, key=left.__getitem__)] < MIN_SUBJECTS:
            splits.refused[study] = f"the other studies have fewer than {MIN_SUBJECTS} subjects of {rarest!r}"
        else:
            splits.folds[study] = Fold(1, number, np.flatnonzero(trained), np.flatnonzero(tested))
    return splits
