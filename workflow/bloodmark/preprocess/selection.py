"""Feature selection by a linear SVM's weights, or by the consensus of three rankings."""

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import LinearSVC

from bloodmark.models.gram import row_space
from bloodmark.models.shared_work import SharedWork

CONSENSUS_TOP = 40
ELIMINATED_SHARE = 0.1


def linear_svm_weights(X: np.ndarray, y: np.ndarray, shared: SharedWork | None = None) -> np.ndarray:
    """Absolute weights of an L2-penalised linear SVM with C = 1, summed over the classes."""
    space = (shared or SharedWork(X)).derive(row_space)
    # Wide data are separable, where the primal solver is slow and stops far from the optimum.
    svm = LinearSVC(dual=X.shape[1] > len(X), tol=1e-6, max_iter=100_000, random_state=0)
    svm.fit(space.coordinates, y)
    return np.abs(space.feature_weights(svm.coef_, X)).sum(axis=0)


def elimination_ranks(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Recursive elimination by linear SVM weights, a tenth of what remains at a time. 1 is best."""
    order = np.arange(X.shape[1])
    remaining = len(order)
    while remaining > 1:
        alive = order[:remaining]
        order[:remaining] = alive[np.argsort(-linear_svm_weights(X[:, alive], y), kind="stable")]
        remaining -= max(1, int(remaining * ELIMINATED_SHARE))
    return np.argsort(order) + 1


def consensus_ranks(X: np.ndarray, y: np.ndarray, seed: int | None) -> dict[str, np.ndarray]:
    """Each feature's rank by three methods, and by their consensus.

    The consensus is the order in which features enter the overlap of the three lists as these grow.
    """
    trees = ExtraTreesClassifier(500, random_state=seed).fit(X, y)
    ranks = {
        "linear_svm": rankdata(-linear_svm_weights(X, y), method="max"),
        "rfe": elimination_ranks(X, y),
        "extra_trees": rankdata(-trees.feature_importances_, method="max"),
    }
    stacked = np.array(list(ranks.values()))
    return {"consensus": np.argsort(np.lexsort((stacked.sum(axis=0), stacked.max(axis=0)))) + 1, **ranks}


def select_features(
    training: SharedWork, y: np.ndarray, method: str, top: int | None, seed: int
) -> np.ndarray:
    """Which columns are among the `top`. Without it: those of at least the mean weight, or a consensus of 40."""
    if method == "consensus":
        return consensus_ranks(training.matrix, y, seed)["consensus"] <= (top or CONSENSUS_TOP)
    weights = linear_svm_weights(training.matrix, y, training)
    return rankdata(-weights, method="ordinal") <= (top or max(1, (weights >= weights.mean()).sum()))
