"""The job that fits and saves a final model."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.model_file.description import BLOCK_KEYS, SHEET_KEYS, BlockInput, Description, stored_values
from bloodmark.model_file.out_of_distribution import describe_training, key_ranges
from bloodmark.model_file.storage import SavedModel, save_model
from bloodmark.small_rnas.reference import SAVED
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import load_cohort
from bloodmark.validation.cross_validation import fit_model
from bloodmark.validation.learner import Learner


def fit_final(
    matrix: Path,
    design: Path,
    model: Path,
    tested: Path,
    spec: ModelSpec,
    reading: dict[str, Any],
    simulated: bool,
) -> None:
    """`reading` holds the config's keys on reading data and the sheet, with the analysis's under `analysis`."""
    cohort = load_cohort(matrix, design)
    data, block = cohort.data, stored_values(reading, BLOCK_KEYS)
    if counting := data.notes.get("counting"):
        block["reads.count"] = "molecules" if counting["molecules"] else "reads"
    description = Description(
        model=spec.model.model,
        classes=cohort.outcome.classes,
        inputs=[BlockInput(kind=spec.kind, reading=block)],
        sheet=stored_values(reading, SHEET_KEYS),
        seed=spec.seed,
        simulated=simulated,
        subjects=sorted(set(data.column("subject").tolist())),
        settings=spec.model_dump(mode="json"),
    )
    fitted = fit_model(Learner(spec), data)
    training = replace(describe_training(spec, data), key_ranges=key_ranges(fitted.importances(), data))
    save_model(SavedModel(description, fitted, training), model)
    if block.get("reads.features") == "molecules" and counting:
        shutil.copyfile(matrix / SAVED, model / SAVED)
    (pd.DataFrame() if cohort.held_out is None else fitted.predict(cohort.held_out, repeat=1)).to_parquet(
        tested
    )
