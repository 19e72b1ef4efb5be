"""Whole runs of every kind through both commands, each library model's folds, the report and `predict`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict

from benchmarks import plain_study
from benchmarks.studies import write_study
from benchmarks.timing import Result, run_command, timed
from bloodmark.paths import ROOT

# Samples, and features or reads a sample: small, then large.
SIZES = {
    "reads": ((24, 50_000), (48, 1_000_000)),
    "counts": ((60, 800), (600, 2500)),
    "microarray": ((60, 5000), (300, 20_000)),
    "analytes": ((100, 50), (1500, 200)),
    "genotypes": ((200, 0), (2000, 0)),
}
COMMANDS: dict[str, list[object]] = {
    "bloodmark": ["-m", "bloodmark", "run", "--config"],
    "snakemake": ["-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--configfile"],
}


def run_study(command: str, config: dict[str, Any], out: Path) -> tuple[float, float]:
    saved = out.with_suffix(".yaml")
    saved.write_text(json.dumps(config | {"out": str(out)}))
    return run_command([sys.executable, *COMMANDS[command], saved, "--cores", 2])


def run_plain(folder: Path, *arguments: str) -> float:
    return run_command([sys.executable, plain_study.__file__, folder, *arguments])[0]


def whole_runs(folder: Path, kind: str, config: dict[str, Any], shape: str) -> Iterator[Result]:
    plain = run_plain(folder, kind, "rf")
    for command, permutations, extra in (
        ("bloodmark", {}, "audit"),
        ("snakemake", {"permutations": 0}, "no permutations"),
    ):
        seconds, peak = run_study(command, config | {"audit": permutations}, folder / command)
        task = f"{kind}, {shape}: `{command}` to the report, `auto`, {extra}"
        yield Result(task, seconds, "plain forest, scores only", plain, f"{peak:.0f} MB")


def reruns(folder: Path, kind: str, config: dict[str, Any], shape: str) -> Iterator[Result]:
    table = ["--table", config["table"]] if "table" in config else []
    predict = [sys.executable, "-m", "bloodmark", "predict", folder / "bloodmark/models/main/auto", *table]
    seconds, _ = run_command([*predict, "--samples", config["samples"], "--out", folder / "predicted.tsv"])
    yield Result(
        f"{kind}, {shape}: `predict`", seconds, "plain forest", run_plain(folder, kind, "rf", "predict")
    )
    idle, _ = run_study("bloodmark", config, folder / "bloodmark")
    seconds, _ = run_study("bloodmark", config | {"title": "Another title"}, folder / "bloodmark")
    yield Result(f"{kind}, {shape}: the report again", seconds, "a run with nothing to do", idle)


def model_folds(folder: Path, config: dict[str, Any], shape: str) -> Iterator[Result]:
    """One job a model, its output files included, beside a loop in a process that is already warm."""
    models = list(plain_study.ESTIMATORS)
    brief = {"models": models, "analyses": {"main": {"brief": True}}, "validation": {"jobs": 1, "repeats": 2}}
    run_study("bloodmark", config | brief, folder / "models")
    values, labels = plain_study.read_study(folder, "counts")
    folds = list(RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=1).split(values, labels))

    def plain_loop(model: str) -> float:
        estimator = plain_study.pipeline(model)
        return timed(
            lambda: [cross_val_predict(estimator, values, labels, cv=cv) for cv in (folds[:5], folds[5:])]
        )

    for model in models:
        seconds = pd.read_csv(folder / f"models/benchmarks/cross_validate/main/{model}/0.tsv", sep="\t")[
            "s"
        ].sum()
        yield Result(
            f"counts, {shape}: the job of 10 folds of `{model}`",
            seconds,
            "scikit-learn loop",
            plain_loop(model),
        )


def run(scratch: Path, large: bool) -> Iterator[Result]:
    for kind, sizes in SIZES.items():
        samples, size = sizes[large]
        folder, shape = scratch / kind, f"{samples:,}" + f" x {size:,}" * bool(size)
        config = write_study(folder, kind, samples, size)
        yield from whole_runs(folder, kind, config, shape)
        if kind in ("reads", "counts"):
            yield from reruns(folder, kind, config, shape)
        if kind == "counts":
            yield from model_folds(folder, config, shape)
