"""Functional trees (Gama 2004): logistic models at the leaves, and splits on features or on those models."""

from dataclasses import replace
from typing import Any, NotRequired, Self, TypedDict

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state

from bloodmark.models.base import Classifier, require_choice, require_range, shares
from bloodmark.models.functional_trees.c45 import best_split, pessimistic_errors, smallest_branch
from bloodmark.models.functional_trees.logitboost import FOLDS, Boosting, Rows, fit_logistic
from bloodmark.models.registry import Context
from bloodmark.storable import stored

FLOATS = [np.float64, np.float32]


class Node(TypedDict):
    """Plain data, so that a saved model holds no code."""

    frequencies: NotRequired[np.ndarray]  # a majority leaf has nothing else
    model: NotRequired[tuple[np.ndarray, np.ndarray, np.ndarray]]  # adds to the scores from the nodes above
    split: NotRequired[tuple[int, float]]  # columns count through the classes' log probabilities, then X
    children: NotRequired[list["Node"]]


@stored("functional_tree", "classes_ n_features_in_ tree_ feature_importances_")
class FunctionalTree(Classifier):
    """A functional tree with Weka's defaults.

    `iterations` is the number of LogitBoost iterations at each node, or `aic` or `cv` to choose it there.
    `cv` minimises misclassification, or the absolute error of the probabilities with `error_on_probabilities`.
    Each iteration ignores the lightest rows that together hold the share `weight_trimming` of the weight.
    """

    iterations: int | str = 15
    error_on_probabilities: bool = False
    weight_trimming: float = 0.0
    min_samples_split: int = 15
    random_state: int | None = None

    def check_parameters(self) -> None:
        if isinstance(self.iterations, str):
            require_choice("iterations", self.iterations, ("aic", "cv"))
        else:
            require_range("iterations", self.iterations, 1, whole=True)
        require_range("weight_trimming", self.weight_trimming, 0, 0.5)
        require_range("min_samples_split", self.min_samples_split, 2, whole=True)

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        rows = self._rows(X, y, groups)
        self.tree_ = self._grow(rows, check_random_state(self.random_state))
        self.feature_importances_ = shares(importances(self.tree_, rows.X, rows.scores))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_data(X, dtype=FLOATS)
        return probabilities(self.tree_, X, np.zeros((len(X), len(self.classes_))))

    def _rows(self, X: Any, y: Any, groups: np.ndarray | None) -> Rows:
        X, codes = self._training_data(X, y, dtype=FLOATS)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        return Rows(X, codes, np.ones(len(X), dtype=int), groups, np.zeros((len(X), len(self.classes_))))

    def _grow(self, rows: Rows, random: np.random.RandomState) -> Node:
        seed = random.randint(2**31 - 1)
        boosting = Boosting(self.iterations, self.error_on_probabilities, self.weight_trimming, seed)
        return grow(rows, boosting, self.min_samples_split)[0]


def grow(rows: Rows, boosting: Boosting, min_samples_split: int) -> tuple[Node, float]:
    """The best of a majority leaf, a logistic leaf and a subtree, with its pessimistic errors."""
    classes, total = rows.scores.shape[1], rows.counts.sum()
    class_counts = np.eye(classes, dtype=int)[rows.codes] * rows.counts[:, None]
    totals = class_counts.sum(axis=0)
    majority: Node = {"frequencies": (totals + 1) / (total + classes)}
    options = [(majority, pessimistic_errors(total - totals.max(), total))]
    if totals.max() == total:
        return options[0]

    leaf: Node = {"model": fit_logistic(rows, boosting)} if total > FOLDS else {}
    rows = replace(rows, scores=scored(leaf, rows.X, rows.scores))
    options.append(
        (leaf, pessimistic_errors(rows.counts @ (rows.scores.argmax(axis=1) != rows.codes), total))
    )

    # Wide data often give a leaf that not even two faultless branches could beat, which saves sorting them.
    least = smallest_branch(total, classes)
    if total >= max(min_samples_split, 2 * least) and min(errors for _, errors in options) > (
        pessimistic_errors(0, least) + pessimistic_errors(0, total - least)
    ):
        split = best_split([log_softmax(rows.scores, axis=1), rows.X], class_counts)
        right = np.zeros(1, dtype=bool) if split is None else goes_right(split, rows.X, rows.scores)
        if split is not None and 0 < right.sum() < len(right):
            branches = [grow(rows.take(side), boosting, min_samples_split) for side in (~right, right)]
            subtree: Node = {**leaf, "split": split, "children": [node for node, _ in branches]}
            if not reads_scores(subtree, classes):
                subtree.pop("model", None)
            options.append((subtree, sum(errors for _, errors in branches)))
    return min(options, key=lambda option: option[1])


def reads_scores(node: Node, classes: int) -> bool:
    if "split" not in node:
        return "frequencies" not in node
    return node["split"][0] < classes or any(reads_scores(child, classes) for child in node["children"])


def scored(node: Node, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if "model" not in node:
        return scores
    features, slopes, intercepts = node["model"]
    return scores + X[:, features] @ slopes + intercepts


def goes_right(split: tuple[int, float], X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    column, threshold = split
    classes = scores.shape[1]
    values = log_softmax(scores, axis=1)[:, column] if column < classes else X[:, column - classes]
    return values.astype(float) > threshold


def probabilities(node: Node, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if "frequencies" in node:
        return np.tile(node["frequencies"], (len(X), 1))
    scores = scored(node, X, scores)
    result = softmax(scores, axis=1)
    if "split" in node:
        right = goes_right(node["split"], X, scores)
        for child, side in zip(node["children"], (~right, right), strict=True):
            if side.any():
                result[side] = probabilities(child, X[side], scores[side])
    return result


def importances(node: Node, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Standardised slopes, and 1 for a split, summed over the rows that meet them. Unused features get 0."""
    weight = np.zeros(X.shape[1])
    if "model" in node:
        features, slopes, _ = node["model"]
        weight[features] += len(X) * np.abs(slopes).sum(axis=1) * X[:, features].std(axis=0)
    if "split" in node:
        scores = scored(node, X, scores)
        if (feature := node["split"][0] - scores.shape[1]) >= 0:
            weight[feature] += len(X)
        right = goes_right(node["split"], X, scores)
        for child, side in zip(node["children"], (~right, right), strict=True):
            weight += importances(child, X[side], scores[side])
    return weight


def build(context: Context) -> FunctionalTree:
    return FunctionalTree(random_state=context.seed)
