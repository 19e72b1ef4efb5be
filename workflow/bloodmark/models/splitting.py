"""Stratified folds that keep each group whole, for outer and inner cross-validation alike."""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

Split = tuple[np.ndarray, np.ndarray]


def groups_per_class(labels: np.ndarray, groups: np.ndarray) -> dict[str, int]:
    return {label: len(np.unique(groups[labels == label])) for label in np.unique(labels)}


def grouped_folds(
    labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int, strata: np.ndarray | None = None
) -> list[Split]:
    """Train and test rows of up to `folds` folds: fewer if the smallest class has fewer groups.

    Every training side holds every class. The list is empty where that cannot be done.
    `strata` are finer classes, nested in the labels, to spread evenly too.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    folds = min(folds, *groups_per_class(labels, groups).values())
    if folds < 2:
        return []
    codes = np.unique(groups, return_inverse=True)[1]
    classes = np.unique(labels, return_inverse=True)[1]
    # One row for each class of each group, so that a subject with many samples counts once.
    pairs, first = np.unique(np.column_stack([codes, classes]), axis=0, return_index=True)
    fold_of_group = np.empty(codes.max() + 1, dtype=int)
    if len(pairs) == len(fold_of_group):
        order = np.random.default_rng(seed).permutation(len(pairs))
        finer = classes[first] if strata is None else strata[first]
        order = order[np.lexsort((finer[order], pairs[order, 1]))]
        fold_of_group[order] = np.arange(len(order)) % folds
    else:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        for fold, (_, test) in enumerate(splitter.split(pairs, pairs[:, 1], pairs[:, 0])):
            fold_of_group[pairs[test, 0]] = fold
    tested = [fold_of_group[codes] == fold for fold in range(folds)]
    return [
        (np.flatnonzero(~test), np.flatnonzero(test))
        for test in tested
        if test.any() and len(np.unique(classes[~test])) == classes.max() + 1
    ]
