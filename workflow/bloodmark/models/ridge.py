"""Ridge regression on class indicators, with the classes weighted equally."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from bloodmark.models.splitting import Split


class Linear(NamedTuple):
    scores: np.ndarray  # test rows x classes
    weights: np.ndarray  # inputs x classes
    intercepts: np.ndarray


def ridge(X: np.ndarray, codes: np.ndarray, fold: Split, penalty: float) -> Linear:
    train, test = fold
    share, roots, targets = balanced(codes[train])
    centre = share @ X[train]
    design = (X[train] - centre) * roots
    if design.shape[1] > len(design):  # the same weights, from the smaller system
        weights = design.T @ solve(design @ design.T, targets, penalty)
    else:
        weights = solve(design.T @ design, design.T @ targets, penalty)
    return Linear((X[test] - centre) @ weights, weights, -centre @ weights)


def dual_ridge(gram: np.ndarray, codes: np.ndarray, fold: Split, penalty: float) -> Linear:
    """As `ridge`, from X @ X.T. The weights are on the training rows: X[train].T @ weights is on the features."""
    train, test = fold
    share, roots, targets = balanced(codes[train])
    products = gram[np.ix_(train, train)].astype(float)
    with_centre = products @ share
    products -= with_centre
    products -= (with_centre - with_centre @ share)[:, None]
    products *= roots
    products *= roots.T
    solution = solve(products, targets, penalty)
    weights = roots * solution - np.outer(share, roots.T @ solution)
    intercepts = -with_centre @ weights
    return Linear(gram[np.ix_(test, train)] @ weights + intercepts, weights, intercepts)


def balanced(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's share of the weight; the roots of weights that average 1; the indicators times those."""
    sizes = np.bincount(codes)
    share = 1 / (len(sizes) * sizes[codes])
    roots = np.sqrt(len(codes) * share)[:, None]
    return share, roots, (np.eye(len(sizes))[codes] - 1 / len(sizes)) * roots


def solve(products: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Overwrites `products`, which is symmetric."""
    products[np.diag_indices(len(products))] += penalty + 1e-9
    _, solution, failed = dposv(products.T, targets, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The penalised products are not positive definite.")
    return solution
