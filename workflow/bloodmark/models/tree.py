"""One small decision tree: with categorical splits on genotypes, and scikit-learn's on numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier

from bloodmark.models.base import MatrixClassifier, require_choice, require_range
from bloodmark.models.genotype_classifier import GenotypeClassifier
from bloodmark.models.genotype_encodings import ENCODINGS, Levels
from bloodmark.models.priors import Priors, class_priors
from bloodmark.models.registry import Context


@dataclass
class Branch:
    """A node as a reader sees it: the condition that leads to it, and its training samples by class."""

    condition: str
    counts: np.ndarray
    probabilities: np.ndarray
    children: list["Branch"]
    # Where the children's conditions name the one value that a person has for it, the first child's being "is".
    variable: str = ""


def posterior(counts: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each node's class shares under the priors. One more sample a class keeps small leaves from certainty."""
    mass = (counts * counts[0].sum() / counts[0] + len(priors)) * priors
    return mass / mass.sum(axis=1, keepdims=True)


@dataclass
class LevelTree:
    """A fitted tree, in the arrays of level_tree.grow."""

    children: np.ndarray
    variables: np.ndarray
    members: np.ndarray
    counts: np.ndarray
    importance: np.ndarray
    priors: np.ndarray

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        nodes = np.zeros(len(rows), dtype=int)
        while (inner := self.children[nodes]).any():
            nodes = np.where(inner > 0, inner + ~self.members[nodes[:, None], rows].any(axis=1), nodes)
        return posterior(self.counts, self.priors)[nodes]

    def branch(self, levels: Levels, node: int = 0, condition: str = "") -> Branch:
        children, variable = [], ""
        if first := self.children[node]:
            *answers, variable = self._answers(levels, node)
            children = [self.branch(levels, first + side, answer) for side, answer in enumerate(answers)]
        return Branch(
            condition, self.counts[node], posterior(self.counts, self.priors)[node], children, variable
        )

    def _answers(self, levels: Levels, node: int) -> tuple[str, str, str]:
        """Yes, no, and the `variable` of the node's Branch."""
        index = self.variables[node]
        variable = levels.variables[index]
        names = [levels.names[level] for level in np.flatnonzero(self.members[node]) if levels.names[level]]
        if levels.categorical[index] and len(names) > 1:
            choices = ", ".join(names)
            return f"{variable} is one of {choices}", f"{variable} is none of {choices}", variable
        if names[0] == variable or (names[0].startswith(f"{variable}*") and "+" not in names[0]):
            return f"{names[0]} present", f"{names[0]} absent", ""
        return f"{variable} is {names[0]}", f"{variable} is not {names[0]}", variable


class TreeParameters:
    def __init__(
        self,
        max_leaf_nodes: int = 8,
        min_samples_leaf: int = 5,
        criterion: str = "gini",
        max_features: float = 1.0,
        priors: Priors = "balanced",
        random_state: int = 0,
    ):
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.max_features = max_features
        self.priors = priors
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_range("max_leaf_nodes", self.max_leaf_nodes, 2, whole=True)
        require_range("min_samples_leaf", self.min_samples_leaf, 1, whole=True)
        require_choice("criterion", self.criterion, ("gini", "entropy"))
        require_range("max_features", self.max_features, 1e-6, 1)


class GenotypeTree(TreeParameters, GenotypeClassifier):
    def __init__(
        self,
        encoding: str = "carrier",
        max_leaf_nodes: int = 8,
        min_samples_leaf: int = 5,
        criterion: str = "gini",
        max_features: float = 1.0,
        priors: Priors = "balanced",
        random_state: int = 0,
    ):
        super().__init__(max_leaf_nodes, min_samples_leaf, criterion, max_features, priors, random_state)
        self.encoding = encoding

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("encoding", self.encoding, ENCODINGS)

    def encodings(self) -> list[str]:
        return [self.encoding]

    def fit_voter(
        self, levels: Levels, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
    ) -> LevelTree:
        return grow_tree(self, levels, rows, classes, priors)


def grow_tree(
    settings: TreeParameters, levels: Levels, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
) -> LevelTree:
    from bloodmark.models.level_tree import grow

    least = int(settings.min_samples_leaf)
    rule = (priors * len(classes) / np.bincount(classes), settings.criterion == "entropy", least)
    leaves = max(1, min(int(settings.max_leaf_nodes), len(rows) // least))
    tried, seed = float(settings.max_features), settings.random_state
    return LevelTree(
        *grow(rows, classes, levels.starts, levels.categorical, rule, leaves, tried, seed), priors
    )


class NumericTree(TreeParameters, MatrixClassifier, BaseEstimator):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, classes = self._training_data(X, y)
        sizes = np.bincount(classes)
        self.priors_ = class_priors(self.priors, self.classes_, sizes)
        self.tree_ = DecisionTreeClassifier(
            criterion=self.criterion,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),
            random_state=self.random_state,
        ).fit(X, classes, sample_weight=(self.priors_ / sizes)[classes] * len(X))
        self.counts_ = self.tree_.decision_path(X).T @ np.eye(len(sizes), dtype=int)[classes]
        self.feature_importances_ = np.maximum(self.tree_.feature_importances_, 0)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self._new_data(X)
        return posterior(self.counts_, self.priors_)[self.tree_.apply(X)]

    def branch(self, features: Sequence[str], node: int = 0, condition: str = "") -> Branch:
        tree, children = self.tree_.tree_, []
        if tree.children_left[node] > 0:
            name, cut = features[tree.feature[node]], tree.threshold[node]
            children = [
                self.branch(features, tree.children_right[node], f"{name} > {cut:.3g}"),
                self.branch(features, tree.children_left[node], f"{name} <= {cut:.3g}"),
            ]
        return Branch(condition, self.counts_[node], posterior(self.counts_, self.priors_)[node], children)


def build(context: Context) -> GenotypeTree | NumericTree:
    return (GenotypeTree if context.takes == "genotypes" else NumericTree)(random_state=context.seed)
