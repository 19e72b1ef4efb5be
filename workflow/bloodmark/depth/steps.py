"""The job that scores the sub-datasets of one fragment size."""

import json
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.depth.sweep import KEYS, predictions_on, sub_datasets
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.settings.fragments import FragmentSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Design
from bloodmark.validation.metrics import stacked
from bloodmark.validation.protocols import GROUPED


def sweep_size(
    matrix: Path,
    design: Path,
    cut: Path,
    qc: Path,
    sweep: Path,
    fragments: FragmentSettings,
    blocks: int,
    specs: list[ModelSpec],
    leaky: list[ValidationSettings],
) -> None:
    saved = Design.load(design)
    cohort, samples = saved.cohort(Dataset.load(matrix)), {row["sample"] for row in saved.rows}
    depth = np.median([row["reads_kept"] for row in json.loads(qc.read_text()) if row["sample"] in samples])
    place = {"size": float(fragments.swept[blocks]), "reads": round(depth / blocks)}
    everything = stacked(
        table.assign(sub_dataset=name, **place)
        for name, rows in sub_datasets(Dataset.load(cut), blocks, fragments)
        for table in predictions_on(rows, cohort, specs, leaky)
    )
    sweep.mkdir(parents=True)
    cohort.scorer.by(everything, *KEYS, overall=True).to_parquet(sweep / "scores.parquet")
    honest = everything[everything["protocol"] == GROUPED] if len(everything) else everything
    honest.to_parquet(sweep / "predictions.parquet")
