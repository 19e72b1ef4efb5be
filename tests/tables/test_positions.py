"""Features that have no name but their place in the table."""

import numpy as np
import pandas as pd
import pytest
from table_files import read

from bloodmark.errors import InputError
from bloodmark.preprocess.features import Features

LEVELS = np.random.default_rng(0).normal(10, 3, 30)


def table(folder, name, levels):
    samples = [f"{name}{number}" for number in range(6)]
    values = levels[:, None] + np.random.default_rng(1).normal(0, 0.3, (len(levels), 6))
    pd.DataFrame(values, range(1, len(levels) + 1), samples).to_csv(folder / f"{name}.csv")
    return folder / f"{name}.csv", samples


def merged(folder, other):
    (first, ids), (second, more) = table(folder, "a", LEVELS), table(folder, "b", other)
    return read([first, second], "microarray", ids + more)


def test_tables_in_the_same_order_are_merged(tmp_path):
    assert merged(tmp_path, LEVELS).values.shape == (12, 30)


@pytest.mark.parametrize("other", [LEVELS[1:], LEVELS[::-1]], ids=["a row fewer", "another order"])
def test_other_tables_are_not(tmp_path, other):
    with pytest.raises(InputError, match="not row numbers"):
        merged(tmp_path, other)


def test_a_model_refuses_a_table_of_another_length(tmp_path):
    def dataset(name, levels):
        path, samples = table(tmp_path, name, levels)
        return read(path, "microarray", samples)

    features = Features(lambda data: np.arange(30))
    features.fit_transform(dataset("a", LEVELS))
    assert features.transform(dataset("b", LEVELS)).shape == (6, 30)
    with pytest.raises(InputError, match="same length"):
        features.transform(dataset("c", LEVELS[1:]))
