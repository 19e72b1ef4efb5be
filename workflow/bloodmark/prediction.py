"""Classifying new samples with a saved model."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.display.scores import score_lines
from bloodmark.errors import InputError, listed
from bloodmark.external.verdict import ExternalSet
from bloodmark.io.tsv import write_tsv
from bloodmark.kinds import kind_named
from bloodmark.model_file.description import BLOCK_KEYS, SHEET_KEYS, Description, as_config
from bloodmark.model_file.final import apply_model
from bloodmark.model_file.storage import SavedModel, load_saved
from bloodmark.panels.platforms import can_move, reading_table
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.loading import gather, merged, validated
from bloodmark.settings.study import StudyConfig
from bloodmark.small_rnas.reference import SAVED
from bloodmark.study.labels import design_rows, sheet_columns
from bloodmark.study.sheet import HEADER_ROWS, Sheet, read_sheet, read_sheet_rows
from bloodmark.validation.cohort import attach, merge_rows, merged_row_numbers
from bloodmark.validation.held_out import HeldOut
from bloodmark.validation.metrics import Scorer
from bloodmark.wording import joined

FilePath = str | Path
NEW_SAMPLES = "the new cohort"


class NewSamples(NamedTuple):
    data: Dataset
    sheet: Sheet
    analysis: Analysis  # how the model's labels are made from a sheet
    prevalence: float | None


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame  # sample, predicted, p_CLASS..., distance, unlike_training
    metrics: pd.DataFrame | None  # metric, value, ci_low, ci_high, where labels were given
    cautions: list[str]
    description: Description  # of the model
    inferred: Sequence[str] = ()  # how the new files were read
    validation: ExternalSet | None = None  # where labels were given
    prevalence: float | None = None  # for its decision curves


def predict(
    model: FilePath,
    samples: FilePath,
    table: FilePath | Sequence[FilePath] | None = None,
    settings: dict[str, Any] | None = None,
    cores: int | None = None,
) -> Prediction:
    """Classify the sheet's samples, read as the model's training samples were. `settings` are config keys."""
    saved = for_input(load_saved(Path(model)), bool(table))
    with read_new_samples(saved, samples, table, settings or {}, cores) as new:
        return replace(classify(saved, new.data, new.sheet, new.analysis), prevalence=new.prevalence)


def for_input(saved: SavedModel, is_table: bool) -> SavedModel:
    """A panel that was chosen on reads also takes a table of its molecules' counts."""
    [block] = saved.description.inputs
    from_reads = kind_named(block.kind).table is None
    return reading_table(saved, "counts") if is_table and from_reads and can_move(saved, "counts") else saved


@contextmanager
def read_new_samples(
    saved: SavedModel,
    samples: FilePath,
    table: FilePath | Sequence[FilePath] | None,
    settings: dict[str, Any],
    cores: int | None,
) -> Iterator[NewSamples]:
    """Reads are collapsed into a folder that lasts as long as the context."""
    stored = as_config(saved.description.sheet, SHEET_KEYS)
    analysis = Analysis(**stored["analysis"])
    config = reading_config(saved, samples, table, settings)
    if not table and config.get("reads", {}).get("features") == "molecules":
        config["annotation"] = own_reference(saved)
    config["columns"] = columns_present(Path(samples), stored.get("columns", {}), config.get("columns", {}))
    checked = validated(StudyConfig, config)
    sheet = read_sheet(Path(samples), checked.columns, checked.tables.decimal)
    if checked.kind is not None:
        data = kind_named(checked.kind).read(
            checked.table, sheet.ids.tolist(), checked.tables, checked.genotypes
        )
        yield NewSamples(data, sheet, analysis, checked.audit.prevalence)
        return
    with tempfile.TemporaryDirectory(prefix="bloodmark-") as scratch:
        folder = Path(config["out"] if "out" in settings else scratch)
        count_in_subprocess(config | {"out": str(folder)}, Path(scratch, "config.yaml"), cores)
        data = Dataset.load(folder / "features/matrix")
        assert data.sequences is not None
        yield NewSamples(
            replace(data, sequences=f"{folder}/" + data.sequences), sheet, analysis, checked.audit.prevalence
        )


def reading_config(
    saved: SavedModel,
    samples: FilePath,
    table: FilePath | Sequence[FilePath] | None,
    settings: dict[str, Any],
) -> dict[str, Any]:
    [block] = saved.description.inputs
    if settings.get("kind", block.kind) != block.kind:
        movable = settings["kind"] == "ct" and can_move(saved, "ct")
        raise InputError(
            f"This model was trained on {block.kind}, so it cannot classify {settings['kind']}."
            + " First fit it to some labelled samples, with `bloodmark recalibrate --kind ct`." * movable
        )
    if (kind_named(block.kind).table is None) == bool(table):
        needs = "a sheet with `reads` or `run`, and no --table" if table else "their measurements in --table"
        raise InputError(f"This model was trained on {block.kind}, so new samples need {needs}.")
    given = as_config(block.reading, BLOCK_KEYS) | {"samples": str(samples)}
    if table:
        given |= {
            "kind": block.kind,
            "table": list(map(str, [table] if isinstance(table, FilePath) else table)),
        }
    return gather([], merged(given, settings), Path.cwd())


def own_reference(saved: SavedModel) -> dict[str, Any]:
    """The settings that count new reads by the reference of the training reads, whatever ships today."""
    if saved.reference is None:
        raise InputError(f"The model's folder lacks {SAVED}, by which it names reads. Copy it again, whole.")
    return {"fasta": str(saved.reference), "shipped": False}


def columns_present(sheet: Path, trained: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """The training sheet's own headers hold where the new sheet has them too. It may use the usual ones instead."""
    cells = {cell.casefold() for _, row in read_sheet_rows(sheet)[:HEADER_ROWS] for cell in row}
    return {role: header for role, header in trained.items() if header.casefold() in cells} | given


def count_in_subprocess(config: dict[str, Any], saved: Path, cores: int | None) -> None:
    """Snakemake changes the folder, streams and signal handlers of its process, which must not be the caller's."""
    saved.write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
    command = [sys.executable, "-m", "bloodmark", "run", "--config", str(saved), "--until", "features"]
    options = ["--cores", str(cores)] if cores else []
    result = subprocess.run(command + options, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise InputError(result.stderr.rpartition("Error: ")[2].strip())


def classify(saved: SavedModel, data: Dataset, sheet: Sheet, analysis: Analysis) -> Prediction:
    model, cautions = saved.model, []
    if analysis.merge_by and analysis.merge_by not in sheet:
        cautions.append(
            f"The model was trained on averages of each subject's rows by {analysis.merge_by!r}. The sheet has no "
            "such column, so each row was classified alone."
        )
        analysis = analysis.model_copy(update={"merge_by": None})
    design = pd.DataFrame(design_rows(sheet, analysis, np.arange(len(sheet.samples))), dtype=str)
    spelling = {label.casefold(): label for label in model.outcome.classes}
    labels = [spelling.get(label.casefold(), label) for label in design["label"]]
    # Labels stay out until the scoring, so that they cannot decide which rows are averaged.
    design = design.assign(group=design["subject"], label="")
    data = attach(data, design, sheet_columns(sheet, analysis, sheet.ids))
    merged_row = merged_row_numbers(design) if analysis.merge_by else np.arange(len(design))
    data = merge_rows(data)
    saved.training.check_complete(data)
    predictions, shifts = apply_model(model, saved.training, data)
    table = predictions.iloc[merged_row].assign(sample=sheet.ids, label=labels).reset_index(drop=True)

    for feature, rows in saved.training.broken_features(data).items():
        if rows.any():
            cautions.append(
                f"The model leans on {feature!r}, which is missing or far outside its training range in "
                f"{listed(sheet.ids[rows[merged_row]])}. Check its values and its unit."
            )
    cautions += [*model.preprocessor.cautions(data), *doubts(saved, table)]
    scored = table.assign(row=merged_row).drop_duplicates(["row", "label"])
    known = scored[scored["label"].isin(model.outcome.classes)]
    validation = validate(saved, HeldOut(known, shifts)) if len(known) else None
    return Prediction(
        table[["sample", "predicted", *model.outcome.columns, "distance", "unlike_training"]],
        validation.metrics.drop(columns="model") if validation else None,
        cautions,
        saved.description,
        data.notes.get("messages", ()),
        validation,
    )


def validate(saved: SavedModel, labelled: HeldOut) -> ExternalSet:
    description = saved.description
    scorer = Scorer(saved.model.outcome, description.seed, cross_validated=False)
    labelled = labelled.led_by(model=description.model)
    expected = description.expected.scores if description.expected else {}
    metrics = scorer.by(labelled.predictions, "model")
    return ExternalSet(
        NEW_SAMPLES, labelled, metrics, scorer, expected, "inner folds of the training samples"
    )


def doubts(saved: SavedModel, table: pd.DataFrame) -> Iterator[str]:
    description = saved.description
    if description.simulated:
        yield "This model was trained on simulated data."
    if len(unlike := table["sample"][table["unlike_training"]]):
        yield f"Unlike the training samples, so the prediction is not to be trusted: {listed(unlike)}."
    if foreign := sorted(set(table["label"]) - {"", *description.classes}):
        others = table[table["label"].isin(foreign)]
        calls = "; ".join(
            f"{label!r} as "
            + joined(f"{call!r} {count} time(s)" for call, count in own.value_counts().items())
            for label, own in others.groupby("label")["predicted"]
        )
        yield (
            f"Not scored, since the model has no such class: {len(others)} of the {len(table)} samples, labelled "
            f"{listed(foreign)}. It called {calls}."
        )
    labelled = set(table["subject"][table["label"].isin(description.classes)])
    if seen := sorted(labelled & set(description.subjects)):
        yield (
            f"Training subjects also had the ids {listed(seen)}. If they are the same people, the scores are not "
            "an external validation."
        )
    if description.recalibrated and (seen := sorted(labelled & set(description.recalibrated.subjects))):
        yield f"The model was recalibrated on subjects with the ids {listed(seen)}, so their scores flatter it."


def scores_beside(path: Path) -> Path:
    return path.with_name(f"{path.stem}.metrics.tsv")


def report_beside(path: Path) -> Path:
    return path.with_name(f"{path.stem}.report.html")


def check_destination(path: Path, inputs: Sequence[FilePath]) -> None:
    """Only an earlier prediction, with its scores and report, may be replaced."""
    for target, start in (
        (path, rb"sample\tpredicted\tp_"),
        (scores_beside(path), rb"metric\tvalue\tci_low\t"),
        (report_beside(path), rb'(?s)<!doctype html>.*<meta name="generator" content="bloodmark predict">'),
    ):
        if target.is_file() and target.stat().st_size:
            with target.open("rb") as stream:
                is_prediction = re.match(start, stream.read(200))
            if not is_prediction or any(Path(given).exists() and target.samefile(given) for given in inputs):
                raise InputError(
                    f"Writing the predictions would replace {target}, which is an input or another file of "
                    "yours. Choose another --out."
                )


def write_prediction(prediction: Prediction, path: Path) -> str:
    """Write the table, and beside it any scores and their report. Returns an account for the user."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_tsv(prediction.table, path)
    lines = [f"Inferred: {sentence}" for sentence in prediction.inferred]
    lines += [f"Caution: {caution}" for caution in prediction.cautions]
    lines.append(f"Predictions for {len(prediction.table)} sample(s): {path}")
    scores, report = scores_beside(path), report_beside(path)
    for earlier in (scores, report):
        earlier.unlink(missing_ok=True)
    if (tested := prediction.validation) and prediction.metrics is not None:
        # Drawing is slow to import, and only labels need it.
        from bloodmark.report.external_page import external_page

        write_tsv(prediction.metrics, scores)
        page = external_page(
            tested, prediction.description, prediction.cautions, prediction.inferred, prediction.prevalence
        )
        report.write_text(page, encoding="utf-8")
        lines += [
            *score_lines(prediction.metrics.assign(model="Against the given labels")),
            f"{'Caution: ' if tested.doubtful else ''}{tested.message}",
            f"All scores: {scores}",
            f"Report: {report}",
        ]
    return "\n".join(lines)
