"""Every model that takes a numeric matrix is a scikit-learn classifier."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from bloodmark.models.registry import MODELS, Context
from cohorts import cohort, recipe

NUMERIC = [name for name, model in MODELS.items() if "numeric" in model.takes]
SMALL = {"n_estimators": 8, "rounds": 3, "inner_folds": 2}


def small(name):
    model = MODELS[name].build(Context("analytes", "numeric", 0, None))
    return model.set_params(**{key: SMALL[key] for key in SMALL.keys() & model.get_params().keys()})


@pytest.mark.parametrize("name", NUMERIC)
def test_scikit_learns_checks(name):
    check_estimator(small(name), on_skip=None)


@pytest.mark.parametrize("name", NUMERIC)
@pytest.mark.parametrize("sizes", [(2, 2), (1, 9), (2, 1, 6)])
def test_the_smallest_classes_get_probabilities_and_importances(name, sizes):
    data = cohort(sum(sizes), effect=1, classes=tuple(np.repeat(list("abc")[: len(sizes)], sizes)))
    params = {key: SMALL[key] for key in SMALL.keys() & small(name).get_params().keys()}
    model = recipe(name, params=params).fit(data)
    assert model.predict_proba(data).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.estimator.feature_importances_).all()
