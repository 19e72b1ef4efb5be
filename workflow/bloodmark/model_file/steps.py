"""The jobs that fit a model for use on other samples: the final one, and one without each study."""

from pathlib import Path
from typing import Any

from bloodmark.model_file.description import BLOCK_KEYS, SHEET_KEYS, BlockInput, Description, stored_values
from bloodmark.model_file.final import apply_model, fit_for_use
from bloodmark.model_file.storage import SavedModel, save_model
from bloodmark.small_rnas.reference import SAVED
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import load_cohort
from bloodmark.validation.held_out import HeldOut, study_splits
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
    if spec.small_rnas:
        block["reads.features"] = "molecules"
    by_name = counting and block.get("reads.features") == "molecules"
    learner = Learner(spec)
    fitted, training, expected = fit_for_use(learner, data)
    description = Description(
        model=spec.model.model,
        classes=cohort.outcome.classes,
        inputs=[BlockInput(kind=spec.kind, reading=block)],
        sheet=stored_values(reading, SHEET_KEYS),
        seed=spec.seed,
        simulated=simulated,
        subjects=sorted(set(data.column("subject").tolist())),
        settings=spec.model_dump(mode="json"),
        expected=expected,
    )
    reference = (spec.small_rnas or matrix) / SAVED if by_name else None
    save_model(SavedModel(description, fitted, training, reference), model)
    HeldOut.join([apply_model(fitted, training, learner.view(part)) for part in cohort.parts[1:]]).save(
        tested
    )


def hold_out_studies(matrix: Path, design: Path, studies: Path, spec: ModelSpec) -> None:
    """Each study is scored by the final model that a run on the other studies alone would save."""
    data, parts = Learner(spec).view(load_cohort(matrix, design).data), []
    for study, fold in study_splits(data).folds.items():
        model, training, _ = fit_for_use(Learner(spec), data.take(fold.train))
        parts.append(apply_model(model, training, data.take(fold.test)).led_by(study=study))
    HeldOut.join(parts).save(studies)
