"""Does recalibrating on a few local samples help on the rest of a held-out study?

Run as `python scripts/check_recalibration.py DATA/cohorts`, where each cohort's folder has samples.tsv and
matrix.tsv.gz. The model is trained on the cohort's other studies.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.external.intercepts import fit_recalibration, recalibrated
from bloodmark.model_file.final import fit_for_use
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.labels import is_control
from bloodmark.study.study import load_study
from bloodmark.validation.cohort import build_design
from bloodmark.validation.held_out import study_splits
from bloodmark.validation.learner import FittedModel, Learner
from bloodmark.validation.metrics import Scorer

COHORTS = {
    "ibd_stool_metabolites_2studies": "analytes",
    "breast_chemo_response_lipids": "analytes",
    "lupus_blood_2studies": "microarray",
    "lupus_activity_blood_2studies": "microarray",
}
LOCAL = 20
SCORES = ["balanced_accuracy", "brier"]


def load(folder: Path, kind: str, model: str) -> tuple[Learner, Dataset]:
    given = {"samples": folder / "samples.tsv", "table": folder / "matrix.tsv.gz", "kind": kind}
    study = load_study(validated(StudyConfig, given | {"models": [model]}))
    config, [analysis] = study.config, study.analyses.values()
    matrix = study.kind.read(config.table, study.sheet.ids.tolist(), study.table_settings, config.genotypes)
    cohort = build_design(matrix, study.sheet, analysis, config.seed).cohort(matrix)
    return Learner(study.spec(analysis, analysis.models[0])), cohort.data


def trials(learner: Learner, trained: Dataset, tested: Dataset, draws: int) -> Iterator[dict[str, object]]:
    """The scores of the samples that were not drawn, before and after."""
    model, _, expected = fit_for_use(learner, trained)
    matrix, before, rng = (
        model.preprocessor.transform(tested),
        model.predict(tested),
        np.random.default_rng(1),
    )
    classes = model.outcome.classes
    control = min(classes, key=lambda label: (not is_control(label, classes), label == model.positive))
    controls = np.flatnonzero(before["label"] == control)

    def scores(of: FittedModel, rows: np.ndarray, when: str) -> dict[str, float]:
        found = Scorer(model.outcome, 1).values(of.predict(tested.take(rows), matrix[rows], repeat=1))
        return {f"{name} {when}": found[name] for name in SCORES}

    for local, pool, size in (
        ("any class", np.arange(len(tested)), LOCAL),
        ("controls", controls, min(LOCAL, len(controls) // 2)),
    ):
        for _ in range(draws):
            drawn = rng.choice(pool, size, replace=False)
            rest = np.setdiff1d(np.arange(len(tested)), drawn)
            recalibration, _ = fit_recalibration(model, before.iloc[drawn], expected)
            after = recalibrated(model, recalibration, before.iloc[drawn])
            yield (
                {"local": local, "drawn": size} | scores(model, rest, "before") | scores(after, rest, "after")
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--draws", type=int, default=50)
    options, rows = parser.parse_args(), []
    for name, kind in COHORTS.items():
        learner, data = load(options.cohorts / name, kind, options.model)
        for study, fold in study_splits(data).folds.items():
            found = trials(learner, data.take(fold.train), data.take(fold.test), options.draws)
            rows += [{"cohort": name, "study": study} | row for row in found]
    means = pd.DataFrame(rows).groupby(["local", "cohort", "study"]).mean()
    print(means.round(3).to_string(), means.groupby("local").mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
