"""scikit-learn's tree builder, without the checks that `DecisionTreeRegressor.fit` repeats for every tree.

On a small cohort those take five times as long as the tree. The builder is private to scikit-learn, so this is
the only file that names it, pyproject.toml caps the version, and a test holds its trees to the public class's.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.tree._criterion import MSE
from sklearn.tree._splitter import BestSplitter, RandomSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

SPLITTERS = {"best": BestSplitter, "random": RandomSplitter}


def regression_trees(
    X: np.ndarray,
    targets: np.ndarray,
    row_weights: Iterable[np.ndarray],
    *,
    splitter: str,
    max_features: int,
    max_depth: int | None,
    min_samples_leaf: int,
    random: np.random.RandomState,
    rising: bool = False,
) -> Iterator[Tree]:
    """One tree for each set of weights. X is in single precision, and the targets and weights in double.

    With `rising`, a tree's one output never falls as a feature grows.
    """
    outputs = targets.shape[1]
    monotonic = np.ones(X.shape[1], np.int8) if rising else None
    search = SPLITTERS[splitter](MSE(outputs, len(X)), max_features, min_samples_leaf, 0.0, random, monotonic)
    builder = DepthFirstTreeBuilder(
        search, 2 * min_samples_leaf, min_samples_leaf, 0.0, max_depth or len(X), 0.0
    )
    for weights in row_weights:
        tree = Tree(X.shape[1], np.ones(outputs, dtype=np.intp), outputs)
        builder.build(tree, X, targets, weights, None)
        yield tree
