"""What a value means: its scale, non-detects, codes for no result, and the resolution of a type."""

import numpy as np
import pandas as pd
import pytest
from genotype_cohorts import genotypes
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from table_files import messages, read, saved

from bloodmark.errors import InputError
from bloodmark.kinds import kind_named
from bloodmark.preprocess.allele_doses import AlleleDoses
from bloodmark.preprocess.microarray import on_linear_scale
from bloodmark.settings.tables import PreprocessSettings

IDS = [f"S{number}" for number in range(30)]


def read_back(folder, values, kind, names=None, **settings):
    names = names or [f"g{number}" for number in range(values.shape[1])]
    pd.DataFrame(values, IDS[: len(values)], names).to_csv(folder / "table.tsv", sep="\t")
    return read(folder / "table.tsv", kind, IDS[: len(values)], **settings)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def counts(rng):
    return rng.poisson(rng.lognormal(4, 2.5, 200), (30, 200)).astype(float)


@pytest.mark.parametrize("log", [np.log2, np.log, np.log10])
@pytest.mark.parametrize("per_million", [False, True])
def test_logged_counts_show_their_base(tmp_path, counts, log, per_million):
    counts *= 1e6 / counts.sum(axis=1, keepdims=True) if per_million else 1
    data = read_back(tmp_path, log(counts + 1).round(4), "counts")
    assert_allclose(data.values, counts, rtol=1e-3, atol=1e-3)
    assert "`tables.scale`" in messages(data)


def test_logarithms_of_an_unknown_base_need_the_setting(tmp_path, rng):
    logs = rng.uniform(2, 9, (30, 50))
    with pytest.raises(InputError, match=r"seem to be logarithms.*`tables\.scale`"):
        read_back(tmp_path, logs, "counts")
    assert_allclose(read_back(tmp_path, logs, "counts", scale="ln").values, np.expm1(logs), rtol=1e-4)
    assert_allclose(read_back(tmp_path, logs, "counts", scale="linear").values, logs, rtol=1e-6)
    assert_allclose(read_back(tmp_path, logs - 5, "counts", scale="log2").values, 2 ** (logs - 5), rtol=1e-4)


def test_low_counts_and_shares_are_not_logarithms(tmp_path, counts):
    shares = counts / counts.sum(axis=1, keepdims=True)
    for values in (np.minimum(counts, 20), shares, 100 * shares):
        assert_allclose(read_back(tmp_path, values, "counts").values, values, rtol=1e-6)


def test_a_file_of_arrays_has_one_scale(tmp_path, rng):
    def linear(values, **settings):
        return on_linear_scale(read_back(tmp_path, values, "microarray", **settings)).tolist()

    for spread in (0.4, 1.1):
        ratios = rng.lognormal(0, spread, (20, 600))
        assert all(linear(ratios)) and all(linear(ratios[:1]))
    logs = rng.normal(8, 2, (20, 600))
    assert linear(np.vstack([logs[:10], 2 ** logs[10:]])) == [False] * 10 + [True] * 10
    assert all(linear(logs, scale="linear"))
    logs[3, 3] = 45
    assert not any(linear(logs))
    mostly_undetected = np.where(rng.random(600) < 0.2, logs, rng.lognormal(0, 0.3, logs.shape))
    assert not any(linear(np.minimum(mostly_undetected, 15)))


def test_nd_is_a_non_detect_unless_the_values_say_not_done(tmp_path, rng):
    values = np.column_stack([rng.lognormal(0, 1, 30), rng.normal(140, 3, 30), rng.normal(0, 1, 30)])
    cells = np.column_stack([values, values[::-1, 0]]).astype(object)
    cells[0], cells[1, 0], cells[2, 1], cells[3, 2] = "ND", "n.d.", "ND", "ND"
    data = read_back(tmp_path, cells, "analytes")
    assert np.isnan(data.values[0]).all()
    assert_array_equal(data.values[[1, 2, 3], [0, 1, 2]], [0, nan, nan])
    assert data.notes["below_limit"] == {"g0": 1}
    assert np.isnan(read_back(tmp_path, cells, "analytes", missing=["n.d."]).values[1, 0])
    alone = saved(tmp_path, "sample\tu\tv\tw\nA\tND\t1\t2\n")
    assert read(alone, "analytes", "A").values.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("code", [-999, -9999, -99, -9, -1, -888, 999, 9999, -999.9])
def test_a_code_far_from_the_measurements_is_missing(tmp_path, rng, code):
    values = rng.lognormal(1, 0.5, (30, 3))
    values[[2, 5], 1] = code
    data = read_back(tmp_path, values, "analytes")
    assert_array_equal(np.isnan(data.values), values == code)
    assert f"{code} lies far outside the other values of 'g1'" in messages(data)
    assert not np.isnan(read_back(tmp_path, values, "analytes", keep="g1").values).any()


def test_the_same_numbers_among_their_like_are_measurements(tmp_path, rng):
    values = np.column_stack([rng.integers(-1, 9, 30), rng.integers(300, 999, 30), rng.integers(-900, 0, 30)])
    values[0] = -1, 999, -999
    assert_array_equal(read_back(tmp_path, values, "analytes").values, values)


def test_codes_on_arrays(tmp_path, rng):
    values = rng.normal(8, 2, (30, 40))
    values[0, 0] = -999
    assert np.isnan(read_back(tmp_path, values, "microarray").values[0, 0])
    values[1, 1] = -640
    assert read_back(tmp_path, values, "microarray").values[0, 0] == -999


def test_a_small_group_typed_coarsely_sets_the_resolution_and_stray_ambiguity_does_not():
    fine = ["01:01 02:01"] * 400
    assert len(np.unique(AlleleDoses().fit_transform(genotypes({"A": fine + ["01 02"] * 4})), axis=0)) == 1
    doses = AlleleDoses()
    doses.fit_transform(genotypes({"A": fine + ["01 02:01"] * 20 + ["01 02"]}))
    assert doses.depths_ == {"A": 2}


@pytest.mark.parametrize(
    "undetected", ["Undetermined", "No Ct", "ND", "not detected", ">35", "999", "0", "45"]
)
def test_a_lower_ct_is_more_and_an_undetected_well_is_the_least(tmp_path, undetected):
    text = f"sample\tu\tv\nA\t20.5\t<12\nB\t{undetected}\t30\nC\t38\tNA\n"
    data = read(saved(tmp_path, text), "ct", "ABC")
    normaliser = kind_named("ct").normaliser(PreprocessSettings())
    assert_array_equal(normaliser.fit_transform(data), [[19.5, 28], [0, 10], [2, nan]])
    assert normaliser.logged().all()


def test_zero_is_a_measurement_among_differences_of_ct(tmp_path):
    data = read(saved(tmp_path, "sample\tu\nA\t-2.5\nB\t0\nC\t4\n"), "ct", "ABC")
    assert data.values.ravel().tolist() == [-2.5, 0, 4]
