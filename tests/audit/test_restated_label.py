import numpy as np
import pandas as pd
import pytest

from bloodmark.audit.checks.restated_label import judge_features
from bloodmark.dataset import Dataset

CASES = np.arange(60) < 25


def findings(values, counts=False, cases=CASES):
    ids = np.arange(len(values)).astype(str)
    sheet = pd.DataFrame({"label": np.where(cases, "case", "control"), "group": ids})
    names = np.array([f"f{number}" for number in range(values.shape[1])])
    return list(judge_features(Dataset("analytes", np.float32(values), names, ids, sheet=sheet), counts))


@pytest.mark.parametrize(
    ("feature", "level"),
    [
        (CASES, "invalid"),
        (np.where(np.arange(60) % 9, 2 - CASES, np.nan), "invalid"),
        (CASES * (1 + np.arange(60) % 3), "invalid"),
        (np.arange(60) < 26, "caution"),
        (CASES + np.arange(60) / 100, "caution"),
    ],
    ids=["0 and 1", "with gaps", "stages", "all but one", "a perfect marker"],
)
def test_a_feature_that_gives_the_label_away(feature, level):
    values = np.column_stack([feature, np.random.default_rng(0).lognormal(size=(60, 9))])
    [(found, message)] = findings(values)
    assert found == level and "'f0'" in message and "`tables.ignore`" in message


@pytest.mark.parametrize("size", [8, 14, 24, 60])
def test_many_sparse_counts_raise_no_alarm(size):
    rng = np.random.default_rng(size)
    assert not findings(rng.poisson(rng.lognormal(0, 2, 3000), (size, 3000)), True, np.arange(size) % 2 == 0)
