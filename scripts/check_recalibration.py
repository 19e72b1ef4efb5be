"""Does recalibrating on a few local samples help on the rest of a held-out study?

Run as `python scripts/check_recalibration.py DATA/cohorts`, where each cohort's folder has samples.tsv and
matrix.tsv.gz. The model is trained on the cohort's other studies.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.external.intercepts import fit_recalibration
from bloodmark.model_file.description import Expected
from bloodmark.model_file.final import fit_for_use
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.labels import is_control
from bloodmark.study.study import load_study
from bloodmark.validation.cohort import Design, build_design
from bloodmark.validation.held_out import study_splits
from bloodmark.validation.learner import FittedModel, Learner
from bloodmark.validation.recalibration import shifted

COHORTS = {
    "ibd_stool_metabolites_2studies": "analytes",
    "breast_chemo_response_lipids": "analytes",
    "lupus_blood_2studies": "microarray",
}
LOCAL = 20


def load(folder: Path, kind: str, model: str) -> tuple[Learner, Dataset, Design]:
    given = {"samples": folder / "samples.tsv", "table": folder / "matrix.tsv.gz", "kind": kind}
    study = load_study(validated(StudyConfig, given | {"models": [model]}))
    config, [analysis] = study.config, study.analyses.values()
    matrix = study.kind.read(config.table, study.sheet.ids.tolist(), study.table_settings, config.genotypes)
    design = build_design(matrix, study.sheet, analysis, config.seed)
    return Learner(study.spec(analysis, analysis.models[0])), matrix, design


def scores(model: FittedModel, predictions: pd.DataFrame) -> dict[str, float]:
    """`predictions` are those of the model before any recalibration."""
    classes, labels = model.outcome.classes, predictions["label"].to_numpy(dtype=str)
    stated = predictions[model.outcome.columns].to_numpy(dtype=float)
    stated = shifted(stated, model.recalibration.offsets) if model.recalibration else stated
    right = model.decide(stated) == labels
    errors = ((stated - (labels[:, None] == np.array(classes))) ** 2).sum(axis=1)
    return {
        "balanced_accuracy": float(np.mean([right[labels == label].mean() for label in np.unique(labels)])),
        "brier": errors.mean() / (2 if model.outcome.binary else 1),
    }


def trials(
    model: FittedModel,
    expected: Expected | None,
    predictions: pd.DataFrame,
    draws: int,
    controls: bool = False,
) -> Iterator[dict[str, float]]:
    """The scores of the samples that were not drawn, before and after."""
    rng, pool, size = np.random.default_rng(1), np.arange(len(predictions)), LOCAL
    if controls:
        classes = model.outcome.classes
        control = min(classes, key=lambda label: (not is_control(label, classes), label == model.positive))
        pool = np.flatnonzero(predictions["label"] == control)
        size = min(LOCAL, len(pool) // 2)
    for _ in range(draws):
        drawn = np.isin(np.arange(len(predictions)), rng.choice(pool, size, replace=False))
        recalibration, _ = fit_recalibration(model, predictions[drawn], expected)
        models = {"before": model, "after": replace(model, recalibration=recalibration)}
        yield {"drawn": size} | {
            f"{name} {when}": value
            for when, each in models.items()
            for name, value in scores(each, predictions[~drawn]).items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--draws", type=int, default=200)
    options, rows = parser.parse_args(), []
    for name, kind in COHORTS.items():
        learner, matrix, design = load(options.cohorts / name, kind, options.model)
        data = design.cohort(matrix).data
        for study, fold in study_splits(data).folds.items():
            model, _, expected = fit_for_use(learner, data.take(fold.train))
            predictions = model.predict(data.take(fold.test))
            for local in ("any class", "controls"):
                found = trials(model, expected, predictions, options.draws, local == "controls")
                rows += [{"local": local, "cohort": name, "study": study} | row for row in found]
    means = pd.DataFrame(rows).groupby(["local", "cohort", "study"]).mean()
    for table in (means, means.groupby(["local", "cohort"]).mean(), means.groupby("local").mean()):
        print(table.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
