"""Classifying new samples with a saved model."""

import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.evaluation.fold_loop import predict_samples
from bloodmark.evaluation.metrics import score_with_intervals
from bloodmark.launch import run_workflow
from bloodmark.models.storage import SavedModel, load_saved
from bloodmark.report.headline import score_lines
from bloodmark.study.cohort import class_labels, covariate_name, label_column
from bloodmark.study.config import gather, merged, validated
from bloodmark.study.settings.analysis import Analysis
from bloodmark.study.settings.study import StudyConfig
from bloodmark.study.sheet import Sheet, read_sheet
from bloodmark.tsv import write_tsv

FilePath = str | Path


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame  # sample, predicted, p_CLASS..., distance, unlike_training
    metrics: pd.DataFrame | None  # metric, value, ci_low, ci_high, where labels were given
    cautions: list[str]


def predict(
    model: FilePath,
    samples: FilePath,
    table: FilePath | Sequence[FilePath] | None = None,
    settings: dict[str, Any] | None = None,
    cores: int | None = None,
) -> Prediction:
    """Classify the sheet's samples, read as the model's training samples were. `settings` are config keys."""
    saved = load_saved(Path(model))
    config = reading_config(saved, samples, table, settings or {})
    checked = validated(StudyConfig, config)
    sheet = read_sheet(Path(samples), checked.columns)
    if checked.kind is not None:
        from bloodmark.tables.reading import read_dataset

        ids = [sample.id for sample in sheet.samples]
        return classify(
            saved, read_dataset(checked.table, checked.kind, ids, checked.tables, checked.genotypes), sheet
        )
    with tempfile.TemporaryDirectory(prefix="bloodmark-") as scratch:
        folder = Path(config["out"] if "out" in (settings or {}) else scratch)
        with redirect_stdout(None):
            run_workflow(config | {"out": str(folder)}, "features", cores)
        data = Dataset.load(folder / "features/matrix")
        assert data.sequences is not None
        return classify(saved, replace(data, sequences=f"{folder}/" + data.sequences), sheet)


def reading_config(
    saved: SavedModel,
    samples: FilePath,
    table: FilePath | Sequence[FilePath] | None,
    settings: dict[str, Any],
) -> dict[str, Any]:
    kind = saved.model.recipe.kind
    if (kind == "reads") == bool(table):
        needs = "a sheet with `reads` or `run`, and no --table" if table else "their measurements in --table"
        raise InputError(f"This model was trained on {kind}, so new samples need {needs}.")
    given = saved.about["reading"] | {"samples": str(samples)}
    if table:
        given |= {
            "kind": kind,
            "table": [str(t) for t in ([table] if isinstance(table, FilePath) else table)],
        }
    else:
        counted = "molecules" if saved.about["notes"]["counting"]["molecules"] else "reads"
        given = merged(given, {"reads": {"count": counted}})
    return gather([], merged(given, settings), Path.cwd())


def classify(saved: SavedModel, data: Dataset, sheet: Sheet) -> Prediction:
    model = saved.model
    fields = {sample.id: sample.fields for sample in sheet.samples}
    rows = pd.DataFrame([fields[sample] for sample in data.samples.tolist()], dtype=str)
    subjects = rows.get("subject", rows["sample"]).replace("", None).fillna(rows["sample"])
    given = external_labels(saved, sheet)
    labels = [given.get(sample, "") for sample in rows["sample"]]
    data = replace(
        data, sheet=rows.rename(columns=covariate_name).assign(subject=subjects, group=subjects, label=labels)
    )
    saved.training.check_complete(data)
    table = predict_samples(model, data, repeat=1).assign(distance=saved.training.distances(data))
    table["unlike_training"] = table["distance"] > 1

    cautions = list(model.preparation.cautions(data)) if hasattr(model.preparation, "cautions") else []
    if saved.about["simulated"]:
        cautions.append("This model was trained on simulated data.")
    if len(unlike := table["sample"][table["unlike_training"]]):
        cautions.append(
            f"Unlike the training samples, so the prediction is not to be trusted: {listed(unlike)}."
        )
    known = table[table["label"].isin(model.classes)]
    if foreign := sorted(set(table["label"]) - {"", *model.classes}):
        cautions.append(f"Not scored, since the model has no such class: samples labelled {listed(foreign)}.")
    if seen := sorted(set(known["subject"]) & set(saved.about["subjects"])):
        cautions.append(
            f"Training subjects also had the ids {listed(seen)}. If they are the same people, the scores are not "
            "an external validation."
        )
    metrics = (
        score_with_intervals(known, model.classes, model.recipe.positive, model.recipe.seed)
        if len(known)
        else None
    )
    return Prediction(table.drop(columns=["repeat", "subject", "group", "label"]), metrics, cautions)


def external_labels(saved: SavedModel, sheet: Sheet) -> dict[str, str]:
    """Each sample's class, under the analysis's own column, threshold and merging."""
    analysis = Analysis(**saved.about["labelling"])
    if label_column(analysis).casefold() not in sheet.columns:
        return {}
    spelling = {label.casefold(): label for label in saved.model.classes}
    labels = class_labels(sheet.samples, sheet, analysis)
    return {
        s.id: spelling.get(label.casefold(), label) for s, label in zip(sheet.samples, labels, strict=True)
    }


def write_prediction(prediction: Prediction, path: Path) -> str:
    """Write the table, and beside it any scores. Returns an account for the user."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_tsv(prediction.table, path)
    lines = [f"Caution: {caution}" for caution in prediction.cautions]
    lines.append(f"Predictions for {len(prediction.table)} sample(s): {path}")
    scores = path.with_name(f"{path.stem}.metrics.tsv")
    if prediction.metrics is not None:
        write_tsv(prediction.metrics, scores)
        lines += [
            *score_lines(prediction.metrics.assign(model="Against the given labels")),
            f"All scores: {scores}",
        ]
    return "\n".join(lines)
