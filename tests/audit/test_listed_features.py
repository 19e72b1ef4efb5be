import numpy as np
import pytest
from audit_cohorts import dataset
from in_process import split, validate

from bloodmark.audit.audit import Audit
from bloodmark.audit.checks.listed_features import check

LABELS = np.repeat(["case", "control"], 30)
KNOWN = [f"f{column}" for column in range(10)]


def cohort(seed, effect):
    values = np.random.default_rng(seed).normal(10, 1, (60, 800)).astype(np.float32)
    values[:30, :10] += effect
    return dataset("analytes", values, label=LABELS)


def level_of(data, folder, *models):
    [(level, _)] = check(Audit(**split(data, folder, models, validation={"folds": 5, "repeats": 1})), None)
    return level


@pytest.mark.parametrize("model", ["auto", "logistic"])
def test_the_top_biomarkers_of_noise_are_caught_when_listed(tmp_path, model):
    data = cohort(0, effect=0)
    table, _ = validate(data, tmp_path / "first", [model], validation={"folds": 5, "repeats": 2}).biomarkers()
    again = {"model": model, "name": "again", "features": table["feature"][:10].tolist()}
    assert level_of(data, tmp_path, again) == "invalid"
    assert level_of(data, tmp_path, model, again) == "caution"


@pytest.mark.parametrize("effect", [0, 0.5, 0.8, 1.5])
def test_a_list_from_other_work_is_not_called_invalid(tmp_path, effect):
    listed = {"model": "logistic", "features": KNOWN}
    levels = {level_of(cohort(seed, effect), tmp_path, listed) for seed in range(3)}
    assert levels <= ({"ok"} if effect in (0, 1.5) else {"ok", "caution"})
