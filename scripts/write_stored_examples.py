"""Keep small simulated examples of what this release stores, which the tests of every later one must open.

Run it once for each new format. It writes tests/stored/FORMAT, and never replaces an earlier one.
"""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.studies import write_study
from bloodmark.model_file.storage import FORMAT
from bloodmark.models.registry import MODELS
from bloodmark.paths import ROOT
from bloodmark.prediction import predict
from bloodmark.reads.engine import collapse
from bloodmark.reads.options import Trimming
from bloodmark.reads.table import write_table
from bloodmark.runtime.launch import run_workflow
from bloodmark.simulate.reads import random_catalogue, write_library
from bloodmark.storable import FORMATS

FEW_TREES = {"params": {"n_estimators": 3}}
# Between them, every step that can be stored.
STUDIES: dict[str, dict[str, Any]] = {
    "reads": {"models": [{"model": "lstm", "params": {"k": 3, "reads": 30, "epochs": 5}}], "reads": {"k": 4}},
    "counts": {
        "models": [
            {"model": "lda_rf", **FEW_TREES},
            {"model": "mlp", "select": "linear_svm", "oversample": "smote"},
            {"model": "rf", "covariates": ["age", "sex"], **FEW_TREES},
        ],
        "preprocess": {"combat": True},
    },
    "microarray": {
        "models": [
            "ft",
            {"model": "adaboost_ft", "params": {"rounds": 2}},
            {"model": "naive_bayes", "features": ["f0", "f3", "f12"]},
        ]
    },
    "analytes": {
        "models": ["auto", "svm_rfe", "tree", {"model": "logistic", "tune_threshold": True}],
    },
    "genotypes": {
        "models": ["tree", "naive_bayes", "tree_vote", "logistic"],
        "genotypes": {"loci": ["DRB1", "KIR2DL2"]},
    },
}
SAMPLES_KEPT = 3


def store_kind(kind: str, scratch: Path, folder: Path) -> None:
    """The models, some samples, and what the models said of those in one batch."""
    study = write_study(scratch, kind, 60 if kind == "genotypes" else 20, 150 if kind == "reads" else 20)
    sheet = pd.read_csv(study["samples"], sep="\t")
    rows = sheet.index
    sheet = sheet.assign(plate=rows // 2 % 2, age=30 + 7 * rows % 41, sex=["MFF"[row % 3] for row in rows])
    sheet.to_csv(study["samples"], sep="\t", index=False)
    shared = {
        "analyses": {"main": {"brief": True}},
        "validation": {"folds": 2, "repeats": 1},
        "columns": {"batch": "plate"},
    }
    run_workflow(study | shared | STUDIES[kind] | {"out": str(scratch / "out")}, "all")
    shutil.copytree(scratch / "out/models/main", folder, ignore=shutil.ignore_patterns(".*"))
    sheet = sheet.head(SAMPLES_KEPT).drop(columns="label")
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    for name in sheet.get("reads", ["table.tsv.gz"]):
        shutil.copy(scratch / name, folder)
    table = None if kind == "reads" else folder / "table.tsv.gz"
    models = sorted(path.parent for path in folder.glob("*/model.json"))
    said = [predict(model, folder / "samples.tsv", table).table.assign(model=model.name) for model in models]
    pd.concat(said).to_csv(folder / "predicted.tsv", sep="\t", index=False)


def store_collapsed_reads(kit: str, scratch: Path, folder: Path) -> None:
    catalogue = random_catalogue(5, 1)
    write_library(scratch / "reads.fastq.gz", catalogue.sequences, catalogue.abundance, 60, kit)
    write_table(collapse([scratch / "reads.fastq.gz"], Trimming(kit=kit))[0], folder / f"{kit}.parquet")


def tags_without_example(folder: Path) -> list[str]:
    for model in MODELS.values():
        model.load()
    text = "".join(path.read_text() for path in folder.glob("*/*/model.json"))
    return sorted(FORMATS.keys() - set(re.findall(r'"step": "(\w+)"', text)))


if __name__ == "__main__":
    stored = ROOT / f"tests/stored/{FORMAT}"
    stored.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        for kind in STUDIES:
            store_kind(kind, Path(temporary, kind), stored / kind)
        for kit in ("truseq", "qiaseq"):
            store_collapsed_reads(kit, Path(temporary), stored)
    if missing := tags_without_example(stored):
        raise SystemExit(
            f"No example holds the steps {missing}. Add to STUDIES, remove {stored} and run this again."
        )
