"""One small decision tree on numbers, and what it shares with the tree on genotypes."""

from typing import Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from bloodmark.models.base import Branch, Classifier, require_choice, require_range
from bloodmark.models.priors import Priors, class_priors
from bloodmark.models.tree_arrays import TreeArrays
from bloodmark.storable import stored


def posterior(counts: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each node's class shares under the priors. One more sample a class keeps small leaves from certainty."""
    mass = (counts * counts[0].sum() / counts[0] + len(priors)) * priors
    return mass / mass.sum(axis=1, keepdims=True)


class TreeParameters(Classifier):
    max_leaf_nodes: int = 8
    min_samples_leaf: int = 5
    criterion: str = "gini"
    max_features: float = 1.0
    priors: Priors = "balanced"
    random_state: int = 0

    def check_parameters(self) -> None:
        require_range("max_leaf_nodes", self.max_leaf_nodes, 2, whole=True)
        require_range("min_samples_leaf", self.min_samples_leaf, 1, whole=True)
        require_choice("criterion", self.criterion, ("gini", "entropy"))
        require_range("max_features", self.max_features, 1e-6, 1)


@stored("numeric_tree", "classes_ n_features_in_ tree_ counts_ feature_importances_")
class NumericTree(TreeParameters):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, classes = self._training_data(X, y)
        sizes = np.bincount(classes)
        priors = class_priors(self.priors, self.classes_, sizes)
        grown = DecisionTreeClassifier(
            criterion=self.criterion,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),
            random_state=self.random_state,
        ).fit(X, classes, sample_weight=(priors / sizes)[classes] * len(X))
        self.counts_ = grown.decision_path(X).T @ np.eye(len(sizes), dtype=int)[classes]
        self.tree_ = TreeArrays.of([grown.tree_], posterior(self.counts_, priors))
        self.feature_importances_ = np.maximum(grown.feature_importances_, 0)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self._new_data(X)
        return self.tree_.predict_proba(X)

    def decision_trees(self, names: np.ndarray) -> dict[str, Branch]:
        return {"": self._branch(names, 0, "")}

    def _branch(self, names: np.ndarray, node: int, condition: str) -> Branch:
        tree, children = self.tree_, []
        if tree.feature[node] >= 0:
            name, cut, (low, high) = names[tree.feature[node]], tree.threshold[node], tree.children[node]
            children = [
                self._branch(names, high, f"{name} > {cut:.3g}"),
                self._branch(names, low, f"{name} <= {cut:.3g}"),
            ]
        return Branch(condition, self.counts_[node], tree.probabilities[node], children)
