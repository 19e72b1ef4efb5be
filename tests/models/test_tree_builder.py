import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from bloodmark.models.forest import features_tried
from bloodmark.models.tree_builder import regression_trees


@pytest.mark.parametrize("seed", range(24))
def test_the_private_builder_grows_the_trees_of_the_public_class(seed):
    rng = np.random.default_rng(seed)
    rows, features, outputs = rng.integers(5, 80), rng.integers(1, 40), rng.choice([1, 3])
    X = np.asfortranarray(rng.normal(size=(rows, features)).round(1), np.float32)
    targets = rng.integers(2, size=(rows, outputs)).astype(float)
    weights = rng.multinomial(rows, np.full(rows, 1 / rows), size=4).astype(float)
    max_features = ["sqrt", "log2", 0.3, None, 1][seed % 5]
    settings = {
        "splitter": ["best", "random"][seed % 2],
        "max_depth": [None, 2, 5][seed % 3],
        "min_samples_leaf": int(rng.integers(1, 4)),
    }

    tried, random = features_tried(max_features, features), np.random.RandomState(seed)
    rising = outputs == 1 and seed % 4 < 2
    grown = list(
        regression_trees(X, targets, weights, max_features=tried, random=random, rising=rising, **settings)
    )

    settings["monotonic_cst"] = [1] * features if rising else None
    public = DecisionTreeRegressor(
        max_features=max_features, random_state=np.random.RandomState(seed), **settings
    )
    for ours, own_weights in zip(grown, weights, strict=True):
        theirs = public.fit(X, targets, sample_weight=own_weights).tree_
        for part in ("feature", "threshold", "children_left", "children_right", "value", "impurity"):
            np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))
