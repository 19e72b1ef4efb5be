"""Ridge regression on class indicators, with the classes weighted equally, for several penalties at once."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from bloodmark.models.splitting import Split


class Linear(NamedTuple):
    scores: np.ndarray  # test rows x classes
    weights: np.ndarray  # inputs x classes
    intercepts: np.ndarray


def ridge(X: np.ndarray, codes: np.ndarray, fold: Split, penalties: Iterable[float]) -> list[Linear]:
    train, test = fold
    share, roots, targets = balanced(codes[train])
    centre = share @ X[train]
    design = (X[train] - centre) * roots
    if design.shape[1] > len(design):  # the same weights, from the smaller system
        solved = (design.T @ dual for dual in solutions(design @ design.T, targets, penalties))
    else:
        solved = solutions(design.T @ design, design.T @ targets, penalties)
    return [Linear((X[test] - centre) @ weights, weights, -centre @ weights) for weights in solved]


def dual_ridge(gram: np.ndarray, codes: np.ndarray, fold: Split, penalties: Iterable[float]) -> list[Linear]:
    """As `ridge`, from X @ X.T. The weights are on the training rows: X[train].T @ weights is on the features."""
    train, test = fold
    share, roots, targets = balanced(codes[train])
    products = gram[np.ix_(train, train)].astype(float)
    with_centre = products @ share
    products -= with_centre
    products -= (with_centre - with_centre @ share)[:, None]
    products *= roots
    products *= roots.T
    fits = []
    for solution in solutions(products, targets, penalties):
        weights = roots * solution - np.outer(share, roots.T @ solution)
        intercepts = -with_centre @ weights
        fits.append(Linear(gram[np.ix_(test, train)] @ weights + intercepts, weights, intercepts))
    return fits


def balanced(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's share of the weight; the roots of weights that average 1; the indicators times those."""
    sizes = np.bincount(codes)
    share = 1 / (len(sizes) * sizes[codes])
    roots = np.sqrt(len(codes) * share)[:, None]
    return share, roots, (np.eye(len(sizes))[codes] - 1 / len(sizes)) * roots


def solutions(
    products: np.ndarray, targets: np.ndarray, penalties: Iterable[float]
) -> Generator[np.ndarray, None, None]:
    for penalty in penalties:
        penalised = products.copy(order="F")
        penalised[np.diag_indices(len(products))] += penalty + 1e-9
        _, solution, failed = dposv(penalised, targets, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The penalised products are not positive definite.")
        yield solution
