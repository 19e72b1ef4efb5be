"""Leave-one-out of `tree_vote` on simulated people, against refitting it in a plain loop."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import Result, timed
from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.simulate import hla_kir
from bloodmark.study.model_spec import ModelSpec
from bloodmark.tables.genotypes.reading import read_genotypes
from bloodmark.validation.cohort import attach
from bloodmark.validation.cross_validation import cross_validate, fit_model
from bloodmark.validation.learner import Learner
from bloodmark.validation.splits import Fold, make_folds


def cohort(scratch: Path) -> Dataset:
    rows = hla_kir.sheet(1)
    hla_kir.write(scratch, rows, 1)
    matrix = read_genotypes([scratch / "table.tsv.gz"], [row["sample"] for row in rows], GenotypeSettings())
    labels = ["control" if row["label"] == "control" else "MS" for row in rows]
    ids = [row["sample"] for row in rows]
    return attach(matrix, pd.DataFrame({"sample": ids, "subject": ids, "group": ids, "label": labels}))


def plain_loop(learner: Learner, data: Dataset, folds: list[Fold]) -> list[float]:
    return [
        fit_model(learner, data.take(fold.train)).predict(data.take(fold.test))["p_MS"].item()
        for fold in folds
    ]


def run(scratch: Path, large: bool) -> Iterator[Result]:
    data = cohort(scratch)
    learner = Learner(ModelSpec.model_validate({"kind": "genotypes", "model": "tree_vote", "positive": "MS"}))
    folds = make_folds(data.design, ValidationSettings(scheme="loo"), 1)[: None if large else 200]
    fit_model(learner, data)  # loads the compiled kernel, for both sides
    ours: list[pd.DataFrame] = []
    plain: list[float] = []
    our_seconds = timed(lambda: ours.append(cross_validate(learner, data, folds)))
    plain_seconds = timed(lambda: plain.extend(plain_loop(learner, data, folds)))
    if ours[0]["p_MS"].tolist() != plain:
        raise RuntimeError("Sharing work across folds changed the predictions.")
    yield Result(
        f"Leave-one-out of tree_vote on {len(data)} people ({len(folds)} folds)",
        our_seconds,
        "the same model refitted in a plain loop",
        plain_seconds,
        "simulated; the predictions are identical",
    )
