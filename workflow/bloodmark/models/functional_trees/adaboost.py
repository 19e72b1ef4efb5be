"""Real AdaBoost (Friedman, Hastie and Tibshirani 2000) over functional trees, with resampling."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state

from bloodmark.models.base import require_range, shares
from bloodmark.models.functional_trees.tree import FLOATS, FunctionalTree, Node, importances, probabilities
from bloodmark.models.registry import Context
from bloodmark.storable import stored


@stored(
    "boosted_functional_trees", "classes_ n_features_in_ trees_ shrinkage training_rows_ feature_importances_"
)
class BoostedFunctionalTrees(FunctionalTree):
    """Each of `rounds` trees is grown on rows drawn by their weights, and counts by the share `shrinkage`.

    More than two classes follow SAMME.R (Zhu et al. 2009), which is Real AdaBoost where there are two.
    The other parameters are those of each tree.
    """

    size_parameter = "rounds"

    rounds: int = 10
    shrinkage: float = 0.5

    def check_parameters(self) -> None:
        super().check_parameters()
        require_range("rounds", self.rounds, 1, whole=True)
        require_range("shrinkage", self.shrinkage, 0.001, 1)

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        rows = self._rows(X, y, groups)
        random = check_random_state(self.random_state)
        self.training_rows_ = len(rows.X)
        self.trees_: list[Node] = []
        used, margins = [], np.zeros(len(rows.X))
        for _ in range(self.rounds):
            # A row drawn twice is counted twice, not copied, so a node's own folds cannot part the copies.
            counts = random.multinomial(len(rows.X), softmax(-margins))
            drawn = replace(rows, counts=counts).take(counts > 0)
            tree = self._grow(drawn, random)
            self.trees_.append(tree)
            used.append(shares(importances(tree, drawn.X, drawn.scores)))
            margins += self._votes(tree, rows.X)[np.arange(len(rows.X)), rows.codes]
        self.tree_importances_ = np.array(used, dtype=np.float32)
        self.feature_importances_ = shares(self.tree_importances_.sum(axis=0))
        return self

    def _votes(self, tree: Node, X: np.ndarray) -> np.ndarray:
        """With two classes, -f and f, where f is the shrinkage times half the smoothed log odds."""
        smoothed = np.log(self.training_rows_ * self._tree_probabilities(tree, X) + 1)
        return self.shrinkage * (smoothed - smoothed.mean(axis=1, keepdims=True))

    def _tree_probabilities(self, tree: Node, X: np.ndarray) -> np.ndarray:
        return probabilities(tree, X, np.zeros((len(X), len(self.classes_))))

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_data(X, dtype=FLOATS)
        if len(self.trees_) == 1:
            return self._tree_probabilities(self.trees_[0], X)
        return softmax(sum(self._votes(tree, X) for tree in self.trees_), axis=1)

    def truncated(self, size: int) -> Self:
        """The model that fitting with `rounds=size` would have given."""
        smaller = copy(self)
        smaller.rounds, smaller.trees_ = size, self.trees_[:size]
        smaller.tree_importances_ = self.tree_importances_[:size]
        smaller.feature_importances_ = shares(smaller.tree_importances_.sum(axis=0))
        return smaller


def build(context: Context) -> BoostedFunctionalTrees:
    return BoostedFunctionalTrees(random_state=context.seed)
