"""Random forests and extra trees over scikit-learn's trees, with a choice of how each tree's rows are drawn.

scikit-learn's own forests cannot draw by class, and imbalanced-learn's copies the matrix for every tree.
"""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from bloodmark.models.base import Classifier, require_choice, require_range, shares
from bloodmark.models.registry import Context
from bloodmark.models.tree_arrays import TreeArrays
from bloodmark.models.tree_builder import SPLITTERS, regression_trees
from bloodmark.storable import stored

SAMPLINGS = ("bootstrap", "stratified", "balanced", "all")


@stored("forest", "classes_ n_features_in_ trees_ impurity_")
class Forest(Classifier):
    """The mean of many trees' probabilities.

    `sampling` draws each tree's rows with replacement: `bootstrap` from all rows, `stratified` from each
    class as many as it has, `balanced` from each class as many as the smallest has. `all` draws nothing.
    A draw of more than `max_samples` rows is thinned to that many.
    """

    size_parameter = "n_estimators"

    n_estimators: int = 500
    max_features: int | float | str | None = "sqrt"
    sampling: str = "bootstrap"
    max_samples: int | None = None
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: int | None = None

    @property
    def keeps_class_shares(self) -> bool:
        return self.sampling != "balanced"

    def check_parameters(self) -> None:
        for name in ("n_estimators", "min_samples_leaf"):
            require_range(name, getattr(self, name), 1, whole=True)
        for name, least in (("max_samples", 2), ("max_depth", 1)):
            if getattr(self, name) is not None:
                require_range(name, getattr(self, name), least, whole=True)
        require_choice("sampling", self.sampling, SAMPLINGS)
        require_choice("splitter", self.splitter, SPLITTERS)
        if isinstance(self.max_features, str):
            require_choice("max_features", self.max_features, ("sqrt", "log2"))
        elif isinstance(self.max_features, float):
            require_range("max_features", self.max_features, 1e-9, 1)
        elif self.max_features is not None:
            require_range("max_features", self.max_features, 1, whole=True)

    def fit(self, X: Any, y: Any) -> Self:
        return self.grow(*self._training_data(X, y, dtype=np.float32))

    def grow(self, X: np.ndarray, codes: np.ndarray, rising: bool = False) -> Self:
        """`fit` for a caller that has checked its matrix, and numbered its classes from 0.

        With `rising`, the second of two classes never gets less likely as a feature grows.
        """
        members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
        random = check_random_state(self.random_state)
        # The squared error of class indicators is the Gini impurity. Two classes need only the second's.
        indicators = np.eye(len(members))[codes, int(len(members) == 2) :].copy()
        grown = list(
            regression_trees(
                # A split reads whole columns.
                np.asfortranarray(X),
                indicators,
                (self._row_weights(members, random) for _ in range(self.n_estimators)),
                splitter=self.splitter,
                max_features=features_tried(self.max_features, X.shape[1]),
                max_depth=self.max_depth,
                min_samples_leaf=self.min_samples_leaf,
                random=random,
                rising=rising,
            )
        )
        value = np.concatenate([tree.value[:, :, 0] for tree in grown])
        self.trees_ = TreeArrays.of(grown, np.hstack([1 - value, value]) if len(members) == 2 else value)
        self.impurity_ = np.concatenate([tree.impurity * tree.weighted_n_node_samples for tree in grown])
        return self

    def _row_weights(self, members: list[np.ndarray], random: np.random.RandomState) -> np.ndarray:
        """How often one tree draws each row."""
        rows = draw_rows(members, self.sampling, random)
        if self.max_samples is not None and len(rows) > self.max_samples:
            rows = rows[np.linspace(random.random(), len(rows), self.max_samples, endpoint=False).astype(int)]
        return np.bincount(rows, minlength=sum(map(len, members))).astype(float)

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_data(X, dtype=np.float32)
        return self.trees_.predict_proba(X)

    def truncated(self, size: int) -> Self:
        """The forest that fitting with `n_estimators=size` would have given."""
        smaller = copy(self)
        smaller.n_estimators, smaller.trees_ = size, self.trees_.first(size)
        return smaller

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the decrease in impurity."""
        trees = self.trees_
        splits = np.flatnonzero(trees.feature[: trees.bounds[-1]] >= 0)
        decrease = self.impurity_[splits] - self.impurity_[trees.children[splits]].sum(axis=1)
        return shares(np.bincount(trees.feature[splits], decrease.clip(0), self.n_features_in_))


def features_tried(max_features: int | float | str | None, features: int) -> int:
    """At each split, by scikit-learn's rule."""
    if isinstance(max_features, str):
        return max(1, int({"sqrt": np.sqrt, "log2": np.log2}[max_features](features)))
    if isinstance(max_features, float):
        return max(1, int(max_features * features))
    return max_features or features


def draw_rows(members: list[np.ndarray], sampling: str, random: np.random.RandomState) -> np.ndarray:
    """One tree's rows, given the rows of each class."""
    total = sum(map(len, members))
    if sampling == "all":
        return random.permutation(total)
    if sampling == "bootstrap":
        return random.randint(total, size=total)
    most = min(map(len, members)) if sampling == "balanced" else total
    return np.concatenate([rows[random.randint(len(rows), size=min(len(rows), most))] for rows in members])


def build_random_forest(context: Context) -> Forest:
    return Forest(random_state=context.seed)


def build_extra_trees(context: Context) -> Forest:
    return Forest(splitter="random", sampling="all", random_state=context.seed)
