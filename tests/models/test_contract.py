"""What every model of the registry must do. Those that take a numeric matrix are scikit-learn classifiers."""

import numpy as np
import pytest
from cohorts import cohort, probabilities_of
from every_model import EVERY_MODEL, as_kind, estimator, learner_for, small_params
from sklearn.utils.estimator_checks import check_estimator

from bloodmark.models.registry import MODELS
from bloodmark.validation.cross_validation import fit_model


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if "numeric" in model.input_types])
def test_scikit_learns_checks(name):
    check_estimator(estimator(name, "numeric").set_params(**small_params(name, "numeric")), on_skip=None)


@pytest.mark.parametrize(("name", "input_type"), EVERY_MODEL)
@pytest.mark.parametrize("sizes", [(2, 2), (1, 9), (2, 1, 6)])
def test_the_smallest_classes_get_probabilities_and_importances(name, input_type, sizes, tmp_path):
    made = learner_for(name, input_type, "analytes", params=small_params(name, input_type))
    classes = tuple(np.repeat(list("abc")[: len(sizes)], sizes))
    data = cohort(
        sum(sizes), effect=1, classes=classes, kind="analytes" if input_type == "numeric" else "counts"
    )
    data = as_kind(data, made.spec.kind, tmp_path)
    model = fit_model(made, data)
    assert probabilities_of(model, data).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.estimator.feature_importances_).all()
