"""Validation under the honest protocol, and under published ones that ignore subjects."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.splits import leaky_folds

GROUPED = "grouped"


def leaky_name(protocol: ValidationSettings) -> str:
    tested = round(100 * protocol.test_size)
    names = {"kfold": f"{protocol.folds} folds", "holdout": f"{100 - tested}/{tested}"}
    return f"leaky, {names.get(protocol.scheme, protocol.scheme)}"


def leaky_predictions(
    learner: Learner, data: Dataset, protocols: Sequence[ValidationSettings]
) -> Iterator[pd.DataFrame]:
    """Every row, be it a run or a fragment, is split and scored as if it were a subject of its own."""
    spec = learner.spec
    if data.design["label"].value_counts().min() < 2:
        return
    rows = np.arange(len(data)).astype(str)
    unrelated = replace(data.assign(group=rows), samples=rows)
    for protocol in protocols:
        predictions = cross_validate(learner, unrelated, leaky_folds(data.design, protocol, spec.seed))
        row = predictions["sample"].to_numpy(dtype=int)
        # Intervals still resample whole subjects.
        identity = {"sample": data.samples[row], "group": data.column("group")[row]}
        yield predictions.assign(model=spec.model.name, protocol=leaky_name(protocol), **identity)
