"""`bloodmark recalibrate`: a saved model with new intercepts, from a few labelled local samples."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.errors import InputError, listed
from bloodmark.external.intercepts import fit_recalibration, recalibrated
from bloodmark.model_file.description import Recalibrated
from bloodmark.model_file.storage import ABOUT, ARRAYS, SavedModel, load_saved, save_model
from bloodmark.models.registry import MODELS
from bloodmark.panels.formula import formula_text
from bloodmark.panels.platforms import can_move, reading_table, recentred
from bloodmark.prediction import FilePath, Prediction, classify, for_input, read_new_samples
from bloodmark.study.labels import MIN_SUBJECTS
from bloodmark.validation.learner import FittedModel
from bloodmark.validation.recalibration import shifted

FEW_SUBJECTS = 15


def recalibrate(
    model: FilePath,
    samples: FilePath,
    out: FilePath,
    table: FilePath | Sequence[FilePath] | None = None,
    settings: dict[str, Any] | None = None,
    cores: int | None = None,
) -> str:
    """Save the new model in `out`. Returns an account for the user."""
    saved, settings = for_input(open_model(Path(model)), bool(table)), settings or {}
    check_destination(Path(out), Path(model))
    to_qpcr = settings.get("kind") == "ct" != saved.description.inputs[0].kind and can_move(saved, "ct")
    saved = reading_table(saved, "ct") if to_qpcr else saved
    with read_new_samples(saved, samples, table, settings, cores) as new:
        before = classify(saved, new.data, new.sheet, new.analysis)
        if to_qpcr:
            local = labelled_predictions(before, Path(samples))
            rows = pd.Index(new.data.samples).get_indexer(local["sample"])
            saved = recentred(saved, new.data.take(rows), local["label"].to_numpy(dtype=str))
            before = classify(saved, new.data, new.sheet, new.analysis)
    local = labelled_predictions(before, Path(samples))
    updated = with_new_intercepts(saved, local, Path(samples).name, new.prevalence)
    save_model(updated, Path(out))
    return "\n".join([*account(before, updated), f"Recalibrated model: {out}"])


def open_model(folder: Path) -> SavedModel:
    """As it was trained: a new recalibration replaces an earlier one."""
    saved = load_saved(folder)
    description = saved.description.model_copy(update={"recalibrated": None})
    return replace(saved, description=description, model=replace(saved.model, recalibration=None))


def check_destination(out: Path, source: Path) -> None:
    """Only an earlier recalibration may be replaced."""
    if blocking := next((parent for parent in out.parents if parent.is_file()), None):
        raise InputError(f"{out} cannot be made, because {blocking} is a file. Choose another --out.")
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if out.samefile(source) or not is_recalibration(out):
        raise InputError(
            f"{out} already exists, and saving the new model would replace it. Choose another --out."
        )


def is_recalibration(folder: Path) -> bool:
    try:
        return (folder / ARRAYS).is_file() and bool(json.loads((folder / ABOUT).read_text())["recalibrated"])
    except (OSError, ValueError, LookupError, TypeError):
        return False


def labelled_predictions(prediction: Prediction, sheet: Path) -> pd.DataFrame:
    subjects = prediction.validation.predictions["group"].nunique() if prediction.validation else 0
    if prediction.validation is None or subjects < MIN_SUBJECTS:
        raise InputError(
            f"{sheet} has {subjects} subject(s) labelled with one of the model's classes, "
            f"{listed(prediction.description.classes)}. Recalibration needs at least {MIN_SUBJECTS}, and about 20 are "
            "advised. Controls alone will do. For another header than `label`, use --set columns.label=NAME."
        )
    return prediction.validation.predictions


def with_new_intercepts(
    saved: SavedModel, local: pd.DataFrame, sheet: str, prevalence: float | None = None
) -> SavedModel:
    """`local` holds the saved model's predictions of labelled samples."""
    if prevalence and not saved.model.positive:
        raise InputError(
            "audit.prevalence is that of the positive class, but this model has none. Leave it out, or train the "
            "model again with the analysis's `positive`."
        )
    recalibration, method = fit_recalibration(saved.model, local, saved.description.expected, prevalence)
    record = Recalibrated(
        method=method,
        sheet=sheet,
        samples=local.groupby("label").size().to_dict(),
        subjects=sorted(set(local["subject"])),
    )
    description = saved.description.model_copy(update={"recalibrated": record})
    return replace(saved, description=description, model=recalibrated(saved.model, recalibration, local))


def account(before: Prediction, updated: SavedModel) -> Iterator[str]:
    record, recalibration, classes = (
        updated.description.recalibrated,
        updated.model.recalibration,
        updated.description.classes,
    )
    tested = before.validation
    assert record and recalibration and tested
    yield from (f"Inferred: {sentence}" for sentence in before.inferred)
    yield from (f"Caution: {caution}" for caution in before.cautions)
    if len(record.subjects) < FEW_SUBJECTS:
        yield f"Caution: With {len(record.subjects)} subjects the new intercepts are uncertain, and may do harm."
    elif scarce := [label for label, count in tested.subjects.items() if count < MIN_SUBJECTS]:
        yield (
            f"Caution: Fewer than {MIN_SUBJECTS} subjects are labelled {listed(scarce)}, so the new intercepts are "
            "uncertain. Add more, or leave their labels empty."
        )
    if absent := [label for label in classes if label not in record.samples]:
        yield f"Caution: No sample is labelled {listed(absent)}, so nothing shows that the model detects that here."
    if len(tested.subjects) > 1:
        ranking = tested.judgements[0]
        yield f"{'Caution: ' if ranking.doubtful else ''}{ranking.sentence}"
    yield record.sentence
    offsets = zip(classes, recalibration.offsets, strict=True)
    yield (
        "Added to the log probabilities: "
        + ", ".join(f"{offset:+.2f} for {label!r}" for label, offset in offsets)
        + "."
    )
    yield changed_calls(tested.predictions, updated.model)
    if MODELS[updated.description.model].locked:
        yield f"The panel's formula is now:\n\n{formula_text(updated.model)}\n"
    yield "Test the new model on other samples than these, with `bloodmark predict`."


def changed_calls(local: pd.DataFrame, model: FittedModel) -> str:
    """`local` holds the predictions before recalibration."""
    assert model.recalibration
    moved = shifted(local[model.outcome.columns].to_numpy(dtype=float), model.recalibration.offsets)
    changes = (
        f"{(own['predicted'] == label).sum()} and {(own['after'] == label).sum()} of {len(own)} {label!r}"
        for label, own in local.assign(after=model.decide(moved)).groupby("label")
    )
    return f"Called correctly in these samples, before and after: {'; '.join(changes)}."
