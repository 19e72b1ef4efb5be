"""Small simulated cohorts in memory."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.io.column import Column
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.learner import Learner


def cohort(
    subjects=30,
    visits=1,
    features=40,
    effect=0.0,
    subject_sd=0.0,
    classes=("a", "b"),
    kind="analytes",
    seed=0,
):
    """The first five features move by `effect` from one class to the next."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), visits)
    label = subject % len(classes)
    values = (
        rng.normal(size=(len(subject), features))
        + subject_sd * rng.normal(size=(subjects, features))[subject]
    )
    values[:, :5] += effect * label[:, None]
    if kind == "counts":
        values = rng.poisson(np.exp(4 + 0.3 * values)).astype(float)
    samples = np.array([f"s{row}" for row in range(len(subject))])
    people = [f"p{number}" for number in subject]
    sheet = pd.DataFrame(
        {"sample": samples, "subject": people, "group": people, "label": np.array(classes)[label]}
        | {"batch": "", "split": "train", "stratum": ""}
    )
    return Dataset(kind, values, np.array([f"f{column}" for column in range(features)]), samples, sheet=sheet)


def three_classes(rows=48, features=300, seed=0):
    """Three classes, each with two raised features among the first six."""
    y = np.arange(rows) % 3
    X = np.random.default_rng(seed).normal(size=(rows, features))
    X[:, :6] += 3 * (y[:, None] == np.arange(6) % 3)
    return X - 3 * (np.arange(features) < 6) / 3, np.array(["a", "b", "c"])[y]


def learner(model, kind="analytes", positive="b", **settings):
    return Learner(ModelSpec(kind=kind, model={"model": model, **settings}, positive=positive))


def probabilities_of(model, data):
    """A fitted model's, as rows x classes."""
    return model.predict(data)[model.outcome.columns].to_numpy()


def calls_of(model, data):
    return model.predict(data)["predicted"].to_numpy(str)


def with_columns(data, **columns):
    """The dataset with these columns of a user's sheet."""
    typed = (Column.typed(name, name, [str(cell) for cell in cells]) for name, cells in columns.items())
    return replace(data, sheet_columns=(*data.sheet_columns, *typed))


def write_study(data, folder):
    """The cohort as a user's sheet and table; returns their command-line arguments."""
    folder.mkdir(exist_ok=True)
    sheet = data.sheet.drop(columns=["group", "stratum"])
    sheet.assign(**{column.header: column.text for column in data.sheet_columns}).to_csv(
        folder / "samples.tsv", sep="\t", index=False
    )
    table = pd.DataFrame(data.values, index=pd.Index(data.samples, name="sample"), columns=data.features)
    table.to_csv(folder / "table.tsv", sep="\t")
    return ["--samples", folder / "samples.tsv", "--table", folder / "table.tsv", "--kind", data.kind]
