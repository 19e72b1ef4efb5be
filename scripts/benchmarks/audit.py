"""The permutation test against scikit-learn's, and the search for near copies against all distances."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.timing import Result, timed
from bloodmark.audit.permutations import Permuter
from bloodmark.dataset import Dataset
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.learner import Learner
from bloodmark.validation.replicates.sets import find_replicates
from bloodmark.validation.splits import make_folds, one_repeat

PERMUTATIONS = 99
TIMED_PERMUTATIONS = 4


def simulated_counts(rows: int, features: int) -> Dataset:
    """Simulated counts, with a signal so that the test cannot stop for want of one."""
    rng = np.random.default_rng(0)
    means = rng.lognormal(4, 1.5, features).astype(np.float32)
    values = np.empty((rows, features), np.float32)
    for row in range(rows):
        values[row] = np.round(means * rng.lognormal(0, 0.5, features))
    values[::2, : features // 20] *= 2
    samples = np.arange(rows).astype(str)
    sheet = pd.DataFrame({"sample": samples, "group": samples, "label": np.resize(["case", "control"], rows)})
    return Dataset("counts", values, np.arange(features).astype(str), samples, sheet=sheet.assign(batch=""))


def log_cpm(counts: np.ndarray) -> np.ndarray:
    return np.log2(1 + counts * (1e6 / counts.sum(axis=1, keepdims=True)))


def permutations(rows: int, features: int) -> Result:
    data = simulated_counts(rows, features)
    folds = make_folds(data.design, one_repeat(5), 1)
    spec = ModelSpec.model_validate({"kind": "counts", "model": "logistic", "positive": "case"})
    tests = []

    def test() -> None:
        permuter = Permuter(Learner(spec), data, folds)
        tests.append(permuter.draw(permuter.start(PERMUTATIONS), range(PERMUTATIONS)))

    ours = timed(test)
    done = len(tests[0].drawn())
    plain = make_pipeline(
        FunctionTransformer(log_cpm), StandardScaler(), LogisticRegression(class_weight="balanced")
    )
    options = {"cv": [fold[2:] for fold in folds], "scoring": "roc_auc", "n_permutations": TIMED_PERMUTATIONS}
    baseline = timed(lambda: permutation_test_score(plain, data.values, data.column("label"), **options))
    return Result(
        f"Permutation test, logistic, {rows} x {features:,} simulated counts, 5 folds",
        ours,
        "scikit-learn's permutation_test_score",
        baseline * (1 + done) / (1 + TIMED_PERMUTATIONS),
        f"Both make {done} permutations; the baseline is scaled from {TIMED_PERMUTATIONS}.",
    )


def near_copies(rows: int, features: int) -> Result:
    data = simulated_counts(rows, features)
    return Result(
        f"Search for near copies, {rows:,} x {features:,} simulated counts",
        timed(lambda: find_replicates(data)),
        "NumPy's correlation matrix of log CPM",
        timed(lambda: np.corrcoef(log_cpm(data.values), dtype=np.float32)),
        "The baseline gives distances only, and decides nothing.",
    )


def run(scratch: Path, large: bool) -> Iterator[Result]:
    yield permutations(*((239, 50_000) if large else (48, 20_000)))
    yield near_copies(*((5000, 50_000) if large else (500, 20_000)))
