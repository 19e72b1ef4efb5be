"""Fitted threshold trees as a few flat arrays, which predict, save and load far faster than a list of trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bloodmark.matrices import chunks
from bloodmark.storable import stored


@stored("tree_arrays", "bounds feature threshold children probabilities")
@dataclass(frozen=True)
class TreeArrays:
    bounds: np.ndarray  # each tree's first node, then the number of nodes
    feature: np.ndarray  # negative at a leaf
    threshold: np.ndarray
    children: np.ndarray  # the node for values up to the threshold, then that for larger ones
    probabilities: np.ndarray  # nodes x classes

    @classmethod
    def of(cls, trees: Sequence[Any], probabilities: np.ndarray) -> Self:
        """From the `tree_` of each of scikit-learn's trees."""
        bounds = np.cumsum([0] + [tree.node_count for tree in trees])
        parts = ("feature", "threshold", "children_left", "children_right")
        feature, threshold, *sides = (np.concatenate([getattr(tree, p) for tree in trees]) for p in parts)
        children = np.column_stack(sides) + np.repeat(bounds[:-1], np.diff(bounds))[:, None]
        return cls(bounds, feature, threshold, children, probabilities)

    def first(self, trees: int) -> Self:
        return replace(self, bounds=self.bounds[: trees + 1])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The mean over the trees, which were grown on single-precision values."""
        blocks = (X[rows].astype(np.float32, copy=False) for rows in chunks(len(X), 2 * len(self.bounds)))
        return np.concatenate([self.probabilities[self._leaves(block)].mean(axis=1) for block in blocks])

    def _leaves(self, X: np.ndarray) -> np.ndarray:
        roots = self.bounds[:-1]
        nodes = np.tile(roots, len(X))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.feature[nodes[moving]] >= 0]):
            at = nodes[moving]
            right = X[moving // len(roots), self.feature[at]] > self.threshold[at]
            nodes[moving] = self.children[at, right.astype(int)]
        return nodes.reshape(len(X), len(roots))
