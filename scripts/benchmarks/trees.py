"""Functional trees against Weka's, and a forest's grid against GridSearchCV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV

from benchmarks import weka
from benchmarks.timing import Result, timed
from bloodmark.dataset import Dataset
from bloodmark.models.functional_trees.tree import FunctionalTree
from bloodmark.models.splitting import grouped_folds
from bloodmark.simulate.tables import correlated_noise, plant
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.learner import Learner
from bloodmark.validation.tuning import tune

MODES = {"15 iterations": ({}, ()), "AIC": ({"iterations": "aic"}, ("-I", "-1", "-A"))}


def arrays(samples: int, probes: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(samples) % 3 == 0, "control", "case")
    X = correlated_noise(rng, samples, probes, block=20, correlation=0.3)
    plant(X, labels == "case", rng.choice(probes, 100, replace=False), 0.5)
    return X.astype(np.float32), labels


def against_weka(X: np.ndarray, labels: np.ndarray, scratch: Path) -> Iterator[Result]:
    for mode, (params, options) in MODES.items():
        yield Result(
            f"Functional tree, {mode}, {len(X)} x {X.shape[1]:,}",
            timed(partial(FunctionalTree().set_params(**params).fit, X, labels)),
            "Weka's FT",
            weka.fitting_seconds(X, labels, scratch, *options),
            "Weka's own time for the fit, without starting Java or reading the file",
        )


def forest_grid(X: np.ndarray, labels: np.ndarray, trees: list[int], features: list[int]) -> Result:
    grid = {"n_estimators": trees, "max_features": features}
    samples = np.arange(len(X)).astype(str)
    sheet = pd.DataFrame({"sample": samples, "group": samples, "label": labels, "stratum": ""})
    data = Dataset("analytes", X, np.arange(X.shape[1]).astype(str), samples, sheet=sheet)
    settings = {"model": "rf", "grid": grid, "objective": "f1", "inner_folds": 2}
    spec = ModelSpec.model_validate({"kind": "analytes", "model": settings, "positive": "case"})
    folds = grouped_folds(labels, samples, 2, spec.seed)
    search = GridSearchCV(RandomForestClassifier(random_state=0), grid, scoring="f1", cv=folds, refit=False)
    return Result(
        f"Forest grid, {len(X)} x {X.shape[1]:,}",
        timed(lambda: tune(Learner(spec), data)),
        "GridSearchCV",
        timed(lambda: search.fit(X, labels == "case")),
        f"{trees} trees x {features} features a split, on the same 2 folds and one core",
    )


def run(scratch: Path, large: bool) -> Iterator[Result]:
    X, labels = arrays(224, 10_000 if large else 1_000)
    if weka.installed():
        yield from against_weka(X, labels, scratch)
    yield forest_grid(
        X, labels, *(([500, 1000, 1500, 2000], [50, 150]) if large else ([50, 100, 150, 200], [30]))
    )
