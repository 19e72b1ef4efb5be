"""Leave-one-out of `tree_vote` on simulated people, against refitting it in a plain loop."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import Result, timed
from bloodmark.dataset import Dataset
from bloodmark.validation.fold_loop import cross_validate
from bloodmark.validation.cohort import labelled_rows
from bloodmark.validation.splits import Fold, make_folds
from bloodmark.validation.learner import ModelSpec
from bloodmark.simulate import hla_kir
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.tables.genotypes.reading import read_genotypes


def cohort(scratch: Path) -> Dataset:
    rows = hla_kir.sheet(1)
    hla_kir.write(scratch, rows, 1)
    matrix = read_genotypes([scratch / "table.tsv.gz"], [row["sample"] for row in rows], GenotypeSettings())
    for row in rows:
        row.update(
            label="control" if row["label"] == "control" else "MS", subject=row["sample"], group=row["sample"]
        )
    return labelled_rows(matrix, rows)


def plain_loop(spec: ModelSpec, data: Dataset, folds: list[Fold]) -> list[float]:
    return [spec.fit(data.take(fold.train)).predict_proba(data.take(fold.test))[0, 0] for fold in folds]


def run(scratch: Path, large: bool) -> Iterator[Result]:
    data = cohort(scratch)
    spec = ModelSpec.model_validate({"kind": "genotypes", "model": "tree_vote", "positive": "MS"})
    folds = make_folds(data.sheet, ValidationSettings(scheme="loo"), 1)[: None if large else 200]
    spec.fit(data)  # loads the compiled kernel, for both sides
    ours: list[pd.DataFrame] = []
    plain: list[float] = []
    our_seconds = timed(lambda: ours.append(cross_validate(spec, data, folds)))
    plain_seconds = timed(lambda: plain.extend(plain_loop(spec, data, folds)))
    if ours[0]["p_MS"].tolist() != plain:
        raise RuntimeError("Sharing work across folds changed the predictions.")
    yield Result(
        f"Leave-one-out of tree_vote on {len(data)} people ({len(folds)} folds)",
        our_seconds,
        "the same model refitted in a plain loop",
        plain_seconds,
        "simulated; the predictions are identical",
    )
