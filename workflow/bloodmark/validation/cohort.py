"""An analysis made concrete: its rows, the groups that stay together, and its folds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.io.column import Column
from bloodmark.settings.analysis import Analysis
from bloodmark.study.labels import Rows, analysis_rows, positive_class, sheet_columns, too_small
from bloodmark.study.sheet import Sheet
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.replicates.sets import find_replicates
from bloodmark.validation.splits import Fold, linked, make_folds
from bloodmark.validation.subjects import find_subjects

STATED = "the sheet's `subject`"


@dataclass(frozen=True)
class Cohort:
    data: Dataset  # the rows that are cross-validated and train the final model
    held_out: Dataset | None  # the test split
    folds: list[Fold]  # none if the classes are too small
    outcome: Outcome
    seed: int
    replicates: list[tuple[str, str]]  # samples found to be near copies
    withheld: list[
        str
    ]  # training samples dropped for being near copies of test samples, or from their subjects
    subjects_from: str | None = STATED  # or what showed who they are, in words; None if nothing did
    folds_are_batches: bool = False

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.outcome, self.seed, within_folds=self.folds_are_batches)

    @property
    def test_scorer(self) -> Scorer:
        return Scorer(self.outcome, self.seed, cross_validated=False)

    @property
    def parts(self) -> list[Dataset]:
        return [self.data] if self.held_out is None else [self.data, self.held_out]


@dataclass(frozen=True)
class Design:
    """All of a cohort but the measurements, which stay in the one matrix that analyses share."""

    rows: Rows  # one per sample, with its `group`
    columns: tuple[Column, ...]  # of those samples
    positive: str | None
    seed: int
    replicates: list[tuple[str, str]]
    folds: list[Fold]
    subjects_from: str | None
    folds_are_batches: bool = False

    def cohort(self, matrix: Dataset) -> Cohort:
        """The test split is set aside, with no copy of it left in training."""
        data = merge_rows(attach(matrix, pd.DataFrame(self.rows, dtype=str), self.columns))
        groups, tested = data.column("group"), data.column("split") == "test"
        trained = ~np.isin(groups, groups[tested])
        return Cohort(
            data=data.take(np.flatnonzero(trained)) if tested.any() else data,
            held_out=data.take(np.flatnonzero(tested)) if tested.any() else None,
            folds=self.folds,
            outcome=Outcome(np.unique(data.column("label")[trained]).tolist(), self.positive),
            seed=self.seed,
            replicates=self.replicates,
            withheld=np.unique(data.samples[~trained & ~tested]).tolist(),
            subjects_from=self.subjects_from,
            folds_are_batches=self.folds_are_batches,
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        described = {
            "columns": [column.as_json() for column in self.columns],
            "folds": [f[:2] for f in self.folds],
        }
        (folder / "design.json").write_text(json.dumps(vars(self) | described))
        width = 1 + max((max(fold.train.max(), fold.test.max()) for fold in self.folds), default=0)
        sides = np.zeros((len(self.folds), width), dtype=np.int8)
        for side, fold in zip(sides, self.folds, strict=True):
            side[fold.train], side[fold.test] = 1, 2
        np.savez_compressed(folder / "sides.npz", sides=sides)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / "design.json").read_text())
        with np.load(folder / "sides.npz") as arrays:
            saved["folds"] = [
                Fold(repeat, number, np.flatnonzero(side == 1), np.flatnonzero(side == 2))
                for (repeat, number), side in zip(saved["folds"], arrays["sides"], strict=True)
            ]
        saved["columns"] = tuple(map(Column.from_json, saved["columns"]))
        saved["replicates"] = list(map(tuple, saved["replicates"]))
        return cls(**saved)


def load_cohort(matrix: Path, design: Path) -> Cohort:
    return Design.load(design).cohort(Dataset.load(matrix))


def attach(matrix: Dataset, design: pd.DataFrame, columns: Sequence[Column] = ()) -> Dataset:
    """The matrix's rows of the samples in `design`, each with its sample's first row of that and of the columns."""
    first = np.flatnonzero(~design["sample"].duplicated())
    found = pd.Index(design["sample"].iloc[first]).get_indexer(matrix.samples)
    wanted, rows = np.flatnonzero(found >= 0), first[found[found >= 0]]
    data = matrix if len(wanted) == len(matrix) else matrix.take(wanted)
    sheet = design.iloc[rows].reset_index(drop=True)
    return replace(data, sheet=sheet, sheet_columns=tuple(column.take(rows) for column in columns))


def merged_row_numbers(design: pd.DataFrame) -> np.ndarray:
    """A subject's rows of one label become one where they share a `merge_key`."""
    alone = design["sample"].where(design["merge_key"] == "", "")
    keys = design[["subject", "label", "merge_key"]].assign(alone=alone)
    return keys.groupby(list(keys), sort=False).ngroup().to_numpy()


def merge_rows(data: Dataset) -> Dataset:
    """Average the observed values of the rows that become one. The first lends its id."""
    if "merge_key" not in data.design:
        return data
    merged_row = merged_row_numbers(data.design)
    first = data.take(np.unique(merged_row, return_index=True)[1])
    means = {
        name: pd.DataFrame(array).groupby(merged_row).mean().to_numpy().reshape(-1, *array.shape[1:])
        for name in ("values", "detection", "totals")
        if (array := getattr(data, name)) is not None
    }
    return replace(first, sheet=first.design.drop(columns="merge_key"), **means)


def with_groups(rows: Rows, replicates: list[tuple[str, str]]) -> Rows:
    """A group is a subject, joined with the subjects of its near copies and named after the first."""
    names, subject = np.unique([row["subject"] for row in rows], return_inverse=True)
    subject_of = {row["sample"]: number for row, number in zip(rows, subject, strict=True)}
    ends = np.array([[subject_of[sample] for sample in pair] for pair in replicates], dtype=int)
    sets = linked(len(names), *ends.reshape(-1, 2).T)
    groups = names[np.unique(sets, return_index=True)[1]][sets[subject]]
    return [row | {"group": group} for row, group in zip(rows, groups.tolist(), strict=True)]


def without_reads(data: Dataset) -> list[str]:
    return [] if data.totals is None else np.unique(data.samples[data.totals == 0]).tolist()


def build_design(
    matrix: Dataset, sheet: Sheet, analysis: Analysis, seed: int, whole: Dataset | None = None
) -> Design:
    """`whole` holds the whole samples, where `matrix` holds fragments of them."""
    rows = analysis_rows(sheet, analysis)
    samples = attach(matrix if whole is None else whole, pd.DataFrame(rows, dtype=str))
    if empty := without_reads(samples):
        raise InputError(
            f"Too few reads of {listed(empty)} are left after trimming. See qc.tsv, or take them off the sheet."
        )
    ids = samples.samples.tolist()
    if empty := [sample for sample in without_reads(matrix) if sample in ids]:
        raise InputError(
            f"Analysis {analysis.name!r}: {listed(empty)} has too few reads to fill its fragments. Raise "
            "`fragments.size`, use the first fragment, or take the sample off the sheet."
        )
    replicates = sorted((ids[one], ids[other]) for one, other in find_replicates(samples))
    columns = sheet_columns(sheet, analysis, np.array([row["sample"] for row in rows]))
    subjects_from = STATED if "subject" in sheet else None
    if not subjects_from and (
        found := find_subjects(samples, sheet_columns(sheet, analysis, samples.samples))
    ):
        subject_of = dict(zip(ids, found.levels.tolist(), strict=True))
        rows = [row | {"subject": subject_of[row["sample"]] or row["sample"]} for row in rows]
        columns = tuple(replace(c, is_covariate=False) if c.header == found.column else c for c in columns)
        subjects_from = f"the column {found.column!r}" if found.column else "the stems of the sample ids"
    positive = positive_class(rows, analysis)
    design = Design(with_groups(rows, replicates), columns, positive, seed, replicates, [], subjects_from)
    training = design.cohort(matrix).data.design
    if too_small(set(zip(training["label"], training["group"], strict=True)), analysis):
        return design
    folds = make_folds(training, analysis.validation, seed)
    return replace(design, folds=folds, folds_are_batches=analysis.validation.scheme == "lobo")
