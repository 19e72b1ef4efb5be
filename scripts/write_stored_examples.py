"""Keep small simulated examples of what this release stores, which the tests of every later one must open.

Run it once for each new format. It writes tests/stored/FORMAT, and never replaces an earlier one.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.studies import write_study
from bloodmark.runtime.launch import run_workflow
from bloodmark.model_file.storage import FORMAT
from bloodmark.paths import ROOT
from bloodmark.prediction import predict
from bloodmark.reads.engine import collapse
from bloodmark.reads.table import write_table
from bloodmark.simulate.reads import random_catalogue, write_library
from bloodmark.reads.options import Trimming

FEW_TREES = {"params": {"n_estimators": 3}}
# Every model once, and every kind's preprocessing.
MODELS: dict[str, list[Any]] = {
    "reads": [{"model": "lda_rf", **FEW_TREES}, {"model": "lstm", "params": {"reads": 30, "epochs": 5}}],
    "counts": [{"model": "mlp", "select": "linear_svm", "oversample": "smote"}, {"model": "rf", **FEW_TREES}],
    "microarray": [
        "ft",
        {"model": "adaboost_ft", "params": {"rounds": 2}},
        {"model": "extra_trees", **FEW_TREES},
    ],
    "analytes": ["auto", "svm_rfe", {"model": "logistic", "tune_threshold": True}],
    "genotypes": ["tree", "naive_bayes", "tree_vote"],
}
SAMPLES_KEPT = 3


def store_kind(kind: str, scratch: Path, folder: Path) -> None:
    """The models, some samples, and what the models said of those in one batch."""
    study = write_study(scratch, kind, 60 if kind == "genotypes" else 20, 150 if kind == "reads" else 20)
    quick = {
        "analyses": {"main": {"brief": True}},
        "validation": {"folds": 2, "repeats": 1},
        "reads": {"k": 4},
    }
    run_workflow(study | quick | {"models": MODELS[kind], "out": str(scratch / "out")}, "all")
    shutil.copytree(scratch / "out/models/main", folder, ignore=shutil.ignore_patterns(".*"))
    sheet = pd.read_csv(study["samples"], sep="\t").head(SAMPLES_KEPT).drop(columns="label")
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


if __name__ == "__main__":
    stored = ROOT / f"tests/stored/{FORMAT}"
    stored.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        for kind in MODELS:
            store_kind(kind, Path(temporary, kind), stored / kind)
        for kit in ("truseq", "qiaseq"):
            store_collapsed_reads(kit, Path(temporary), stored)
