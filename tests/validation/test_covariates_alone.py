import numpy as np
import pytest
from cohorts import cohort, learner, probabilities_of, with_columns
from in_process import validate

from bloodmark.storable import from_stored, to_stored
from bloodmark.validation.cross_validation import fit_model


@pytest.mark.parametrize("kind", ["analytes", "counts"])
def test_an_empty_list_of_features_leaves_the_covariates(kind, tmp_path):
    data = with_columns(cohort(40, effect=3, kind=kind), age=np.arange(40) * 7 % 23)
    fitted = fit_model(learner("auto", kind, features=[], covariates=["age"]), data)
    assert fitted.names().tolist() == ["age"]
    np.testing.assert_array_equal(
        probabilities_of(from_stored(to_stored(fitted)), data), probabilities_of(fitted, data)
    )
    assert len(fit_model(learner("auto", kind, covariates=["age"]), data).names()) == 41
    assert len(fit_model(learner("auto", kind, features=[]), data).names()) == 40

    run = validate(data, tmp_path, [{"model": "logistic", "features": [], "covariates": ["age"]}])
    assert run.biomarkers()[0]["feature"].tolist() == ["age"]
