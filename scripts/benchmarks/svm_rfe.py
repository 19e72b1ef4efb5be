"""Nested leave-one-subject-out SVM-RFE, against the algorithm written out directly."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from benchmarks.timing import Result, timed
from bloodmark.models.splitting import grouped_folds
from bloodmark.models.svm_rfe.classifier import SvmRfe
from bloodmark.simulate.tables import correlated_noise, level_effects, plant


def direct_criterion(X: np.ndarray, a: np.ndarray, gamma: float) -> np.ndarray:
    """The kernel of the support vectors, computed again without each feature."""
    X, a = X[a != 0], a[a != 0]
    whole = a @ rbf_kernel(X, gamma=gamma) @ a
    without = [a @ rbf_kernel(np.delete(X, f, axis=1), gamma=gamma) @ a for f in range(X.shape[1])]
    return (whole - np.array(without)) / 2


def direct_ranking(X: np.ndarray, y: np.ndarray, halve_above: int = 60) -> list[int]:
    correlated = np.abs(np.corrcoef(X.T)) > 0.9
    alive, removed = list(range(X.shape[1])), list[int]()
    while len(alive) > 1:
        svm = SVC(gamma="auto").fit(X[:, alive], y)
        scores = direct_criterion(svm.support_vectors_, svm.dual_coef_[0], 1 / len(alive))
        ranked = [alive[i] for i in np.argsort(-scores)]
        staying = (
            max(len(alive) - len(alive) // 2, halve_above) if len(alive) > halve_above else len(alive) - 1
        )
        alive, batch = ranked[:staying], ranked[staying:]
        for feature in batch:
            others = [other for other in batch if other != feature]
            if not correlated[feature, alive].any() and correlated[feature, others].any():
                alive.append(feature)
        removed = [feature for feature in batch if feature not in alive] + removed
    return alive + removed


def direct_fit(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> tuple[list[int], SVC]:
    right = np.zeros(min(60, X.shape[1]))
    for train, test in grouped_folds(y, groups, 5, 0):
        ranking = direct_ranking(X[train], y[train])
        for size in range(1, len(right) + 1):
            best = X[:, ranking[:size]]
            right[size - 1] += (
                SVC(gamma="auto").fit(best[train], y[train]).predict(best[test]) == y[test]
            ).sum()
    panel = direct_ranking(X, y)[: right.argmax() + 1]
    return panel, SVC(gamma="auto").fit(X[:, panel], y)


def run(scratch: Path, large: bool) -> Iterator[Result]:
    rows, features, people, timed_folds = (692, 108, 55, 2) if large else (200, 70, 20, 1)
    rng = np.random.default_rng(0)
    subjects = np.arange(rows) % people
    y = subjects < people * 35 // 55
    X = correlated_noise(rng, rows, features, 4, 0.5) + level_effects(rng, subjects, features)
    plant(X, y, range(0, 24, 4), 1.0)
    model = SvmRfe(balanced=False)
    model.fit(X[:60], y[:60])  # compiles the criterion, as the first fit after installing does

    def leave_out(subject: int, direct: bool, answers: list[list[bool]]) -> None:
        train = subjects != subject
        values = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
        if direct:
            panel, svm = direct_fit(values[train], y[train], subjects[train])
            answers.append(svm.predict(values[~train][:, panel]).tolist())
        else:
            answers.append(
                model.fit(values[train], y[train], subjects[train]).predict(values[~train]).tolist()
            )

    ours, theirs = list[list[bool]](), list[list[bool]]()
    seconds = [
        sum(timed(partial(leave_out, subject, direct, answers)) for subject in range(timed_folds))
        for direct, answers in [(False, ours), (True, theirs)]
    ]
    yield Result(
        f"SVM-RFE, nested leave-one-subject-out, {rows} x {features}, {people} subjects",
        seconds[0] * people / timed_folds,
        "scikit-learn's SVC, with the kernel recomputed for each feature",
        seconds[1] * people / timed_folds,
        f"Both scaled from {timed_folds} of {people} folds. The same predictions: {ours == theirs}.",
    )
