"""An analysis made concrete: its rows, the groups that stay together, and its folds."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.evaluation.splits import Fold, make_folds
from bloodmark.study.cohort import Rows, positive_class, too_small
from bloodmark.study.settings.analysis import Analysis


@dataclass(frozen=True)
class Question:
    data: Dataset  # the rows that are cross-validated and train the final model
    held_out: Dataset | None  # the test split
    folds: list[Fold]  # none if the classes are too small
    classes: list[str]
    positive: str | None
    replicates: list[tuple[str, str]]  # samples found to be near copies
    withheld: list[str]  # training samples dropped for being near copies of test samples


def labelled_rows(matrix: Dataset, rows: Rows) -> Dataset:
    """The matrix's rows for these samples, with their sheet."""
    sheet = pd.DataFrame(rows, dtype=str)
    position = pd.Index(sheet["sample"]).get_indexer(matrix.samples)
    wanted = np.flatnonzero(position >= 0)
    data = matrix if len(wanted) == len(matrix) else matrix.take(wanted)
    return replace(data, sheet=sheet.iloc[position[wanted]].reset_index(drop=True))


def merge_rows(data: Dataset) -> Dataset:
    """Average the observed values of a subject's rows that share `merge_key`. The first lends its id."""
    assert data.sheet is not None
    if "merge_key" not in data.sheet:
        return data
    keys = data.sheet[["subject", "label", "merge_key"]].assign(
        alone=data.sheet["sample"].where(data.sheet["merge_key"] == "", "")
    )
    merged_row = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    first = data.take(np.unique(merged_row, return_index=True)[1])
    assert first.sheet is not None
    means = {
        name: pd.DataFrame(array).groupby(merged_row).mean().to_numpy().reshape(-1, *array.shape[1:])
        for name in ("values", "detection", "totals")
        if (array := getattr(data, name)) is not None
    }
    return replace(first, sheet=first.sheet.drop(columns="merge_key"), **means)


def join_groups(data: Dataset, replicates: list[tuple[str, str]]) -> np.ndarray:
    """Each row's group: its subject, joined with the subjects of its near copies and named after the first."""
    names, subject = np.unique(data.column("subject"), return_inverse=True)
    subject_of = dict(zip(data.samples.tolist(), subject, strict=True))
    ends = np.array([[subject_of[sample] for sample in pair] for pair in replicates], dtype=int).reshape(
        -1, 2
    )
    links = coo_array((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(len(names), len(names)))
    component = connected_components(links, directed=False)[1]
    return names[np.unique(component, return_index=True)[1]][component[subject]]


def near_copies(data: Dataset) -> list[tuple[str, str]]:
    from bloodmark.evaluation.replicates import find_replicates

    ids = data.samples.tolist()
    return sorted((ids[one], ids[other]) for one, other in find_replicates(data))


def pose(
    matrix: Dataset, rows: Rows, analysis: Analysis, seed: int, whole: Dataset | None = None
) -> Question:
    """`whole` holds the whole samples, where `matrix` holds fragments of them."""
    samples = labelled_rows(matrix if whole is None else whole, rows)
    if samples.kind == "reads" and len(empty := samples.samples[samples.totals == 0]):
        raise InputError(
            f"No reads of {listed(empty)} are left after trimming. See qc.tsv, or take them off the sheet."
        )
    data = labelled_rows(matrix, rows)
    if data.kind == "reads" and len(empty := np.unique(data.samples[data.totals == 0])):
        raise InputError(
            f"Analysis {analysis.name!r}: {listed(empty)} has too few reads to fill its fragments. Raise "
            "`fragments.size`, use the first fragment, or take the sample off the sheet."
        )
    question = divide(data, positive_class(rows, analysis), near_copies(samples))
    training = question.data
    if too_small(
        set(zip(training.column("label").tolist(), training.column("group"), strict=True)), analysis
    ):
        return question
    return replace(question, folds=make_folds(training.sheet, analysis.validation, seed))


def divide(data: Dataset, positive: str | None, replicates: list[tuple[str, str]]) -> Question:
    """Set the test split aside, with no copy of it left in training."""
    assert data.sheet is not None
    data = merge_rows(replace(data, sheet=data.sheet.assign(group=join_groups(data, replicates))))
    groups = data.column("group")
    tested = data.column("split") == "test"
    trained = ~np.isin(groups, groups[tested])
    return Question(
        data=data.take(np.flatnonzero(trained)) if tested.any() else data,
        held_out=data.take(np.flatnonzero(tested)) if tested.any() else None,
        folds=[],
        classes=np.unique(data.column("label")[trained]).tolist(),
        positive=positive,
        replicates=replicates,
        withheld=np.unique(data.samples[~trained & ~tested]).tolist(),
    )


def save_design(question: Question, rows: Rows, folder: Path) -> None:
    """All but the measurements, which stay in the one matrix that analyses share."""
    folder.mkdir(parents=True, exist_ok=True)
    design = {
        "rows": rows,
        "positive": question.positive,
        "replicates": question.replicates,
        "folds": [(fold.repeat, fold.fold) for fold in question.folds],
    }
    (folder / "design.json").write_text(json.dumps(design))
    sides = np.zeros((len(question.folds), len(question.data)), dtype=np.int8)
    for side, fold in zip(sides, question.folds, strict=True):
        side[fold.train], side[fold.test] = 1, 2
    np.savez_compressed(folder / "sides.npz", sides=sides)


def load_question(matrix: Path, design: Path) -> Question:
    saved = json.loads((design / "design.json").read_text())
    data = labelled_rows(Dataset.load(matrix), saved["rows"])
    question = divide(data, saved["positive"], [(one, other) for one, other in saved["replicates"]])
    folds = [
        Fold(repeat, number, np.flatnonzero(side == 1), np.flatnonzero(side == 2))
        for (repeat, number), side in zip(saved["folds"], np.load(design / "sides.npz")["sides"], strict=True)
    ]
    return replace(question, folds=folds)
