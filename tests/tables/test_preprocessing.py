from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.sparse import csr_array
from sklearn.base import clone

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.preprocess.preprocessor import normalise, preparation

KINDS = ["reads", "counts", "microarray", "analytes"]


def dataset(kind, values, features=None, **columns):
    values = np.array(values, np.float32)
    names = np.array(features or [f"f{i}" for i in range(values.shape[1])])
    samples = np.array([f"s{i}" for i in range(len(values))])
    sheet = pd.DataFrame({"sample": samples, **columns})
    if kind == "reads":
        return Dataset(kind, csr_array(values.astype(np.uint32)), names.astype("S"), samples, sheet=sheet)
    return Dataset(kind, values, names, samples, sheet=sheet)


def cohort(kind):
    random = np.random.default_rng(0)
    values = random.poisson(random.lognormal(3, 2, 40) * random.lognormal(0, 0.7, (24, 40))).astype(float)
    if kind != "reads":
        values[random.random(values.shape) < 0.05] = np.nan
    return dataset(
        kind,
        values,
        batch=list("abc") * 8,
        label=list("xy") * 12,
        age=[str(age) for age in range(20, 44)],
        sex=list("FFM") * 8,
    )


def prepare(kind, takes="numeric", features=(), covariates=(), **settings):
    return preparation(kind, takes, PreprocessSettings(**settings), GenotypeSettings(), features, covariates)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"combat": True, "background": True, "covariates": ["age", "sex"]}])
def test_a_row_is_transformed_alone_by_name_without_its_label_and_after_storage(kind, options):
    data = cohort(kind)
    train, test = data.take(range(18)), data.take(range(18, 24))
    fitted = clone(prepare(kind, **options))
    matrix = fitted.fit_transform(train)
    assert matrix.dtype == np.float32 and matrix.shape[1] == len(fitted.get_feature_names_out())
    np.testing.assert_allclose(matrix.mean(axis=0)[:30], 0, atol=1e-4)
    np.testing.assert_array_equal(matrix, fitted.transform(train))

    expected = fitted.transform(test)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(np.vstack([fitted.transform(test.take([i])) for i in range(6)]), expected)
    backwards = np.arange(40)[::-1]
    reordered = replace(test, values=test.values[:, backwards], features=test.features[backwards])
    np.testing.assert_array_equal(fitted.transform(reordered), expected)
    np.testing.assert_array_equal(
        fitted.transform(replace(test, sheet=test.sheet.assign(label="?"))), expected
    )
    stored = skops.io.dumps(fitted)
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    np.testing.assert_array_equal(loaded.transform(test), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_an_outlier_in_a_test_row_changes_nothing_else(kind):
    data = cohort(kind)
    fitted = prepare(kind, combat=True).fit(data.take(range(18)))
    before = fitted.transform(data)
    values = data.values.copy()
    values[23, 0] = 10**9
    after = fitted.transform(replace(data, values=values))
    np.testing.assert_array_equal(after[:23], before[:23])
    assert after[23, 0] > before[23, 0]
    np.testing.assert_array_equal(fitted.transform(data), before)


@pytest.mark.parametrize("kind", ["reads", "counts"])
def test_counts_become_log_cpm_of_the_whole_library(kind):
    data = dataset(kind, [[3, 7, 0, 0], [30, 10, 60, 0], [0, 0, 0, 0]])
    matrix, names = normalise(data, PreprocessSettings())
    assert list(names) == ["f0", "f1"]
    np.testing.assert_allclose(matrix, np.log2(np.array([[3e5, 7e5], [3e5, 1e5], [0, 0]]) + 1), rtol=1e-6)
    panel = prepare(kind, features=["f2", "f0"], log=False, standardise=False).fit(data)
    np.testing.assert_allclose(panel.transform(data), [[0, 3e5], [6e5, 3e5], [0, 0]], rtol=1e-6)
    np.testing.assert_array_equal(prepare(kind, "counts").fit_transform(data), [[3, 7], [30, 10], [0, 0]])
    plain = prepare(kind, depth=False, log=False).fit_transform(data.take([0, 1]))
    np.testing.assert_array_equal(plain, [[-1, -1], [1, 1]])


def test_reads_keep_the_most_abundant_kmers_and_absent_ones_are_zero():
    data = dataset("reads", [[900, 1, 5, 4], [0, 1, 5, 4]], ["AA", "AC", "AG", "AT"])
    fitted = prepare("reads", "counts", max_features=2).fit(data)
    assert list(fitted.get_feature_names_out()) == ["AG", "AT"]
    new = dataset("reads", [[8, 2]], ["AT", "CC"])
    np.testing.assert_array_equal(fitted.transform(new), [[0, 8]])
    assert fitted.cautions(new) == []


def test_fragments_of_one_sample_do_not_make_a_kmer_common():
    data = replace(dataset("reads", [[1, 1], [1, 1], [0, 1]]), samples=np.array(["a", "a", "b"]))
    assert list(prepare("reads").fit(data).get_feature_names_out()) == ["f1"]


def test_analytes_get_the_training_median_and_a_log_if_skewed():
    even, skewed = [1, 2, np.nan, 3, 4, 5], [1, 2, 2, 4, 0, 1024]
    data = dataset("analytes", np.array([even, skewed, [np.nan] * 6]).T)
    fitted = prepare("analytes", standardise=False).fit(data)
    np.testing.assert_array_equal(fitted.transform(data).T, [[1, 2, 3, 3, 4, 5], [0, 1, 1, 2, -1, 10]])
    assert list(fitted.logged) == [False, True]
    new = dataset("analytes", [[8]], ["f1"])
    np.testing.assert_array_equal(fitted.transform(new), [[3, 3]])
    assert "lacks 1 of the model's 2 features" in fitted.cautions(new)[0]
    assert list(prepare("analytes", max_missing=0.1).fit(data).get_feature_names_out()) == ["f1"]


def test_new_features_match_in_any_letter_case_unless_that_is_ambiguous():
    train = dataset("analytes", [[1, 1, 1, 1], [3, 3, 3, 3]], ["CRP", "Ldh", "CO", "Co"])
    fitted = prepare("analytes", standardise=False).fit(train)
    new = dataset("analytes", [[7, 8, 9]], ["LDH", "CRP", "CO"])
    np.testing.assert_array_equal(fitted.transform(new), [[8, 7, 9, 2]])


def test_covariates_are_numbers_or_categories_of_the_training_samples():
    train = dataset("analytes", [[1], [2], [3]], age=["10", "30,0", "NA"], sex=["F", "m", "f"])
    fitted = prepare("analytes", covariates=["age", "sex"]).fit(train)
    assert list(fitted.get_feature_names_out()) == ["f0", "age", "sex=F", "sex=m"]
    new = dataset("analytes", [[2], [2]], age=["40", ""], sex=["M", "other"])
    np.testing.assert_array_equal(fitted.transform(new), [[0, 2, 0, 1], [0, 0, 0, 0]])
    with pytest.raises(InputError, match="'s0' has 'old' in the sheet's column 'age'"):
        fitted.transform(dataset("analytes", [[2]], age=["old"], sex=["F"]))
    with pytest.raises(InputError, match="covariate 'age', but the sheet has no such column"):
        fitted.transform(dataset("analytes", [[2]], sex=["F"]))


def test_counts_stay_counts_after_batch_correction():
    values = np.random.default_rng(1).poisson(200, (20, 30))
    values[:10, :15] *= 3
    data = dataset("counts", values, batch=["a"] * 10 + ["b"] * 10)
    corrected = prepare("counts", "counts", combat=True).fit_transform(data)
    share = corrected[:, :15].sum(axis=1) / corrected.sum(axis=1)
    assert abs(share[:10].mean() - share[10:].mean()) < 0.01
    np.testing.assert_allclose(corrected.sum(axis=1), values.sum(axis=1), rtol=0.1)


def test_mistakes_are_named():
    data = cohort("counts")
    with pytest.raises(InputError, match=r"lists 'F12', which the data lack\. Did you mean 'f12'"):
        prepare("counts", features=["f1", "F12"]).fit(data)
    with pytest.raises(InputError, match="the sheet gives no batches"):
        prepare("counts", combat=True).fit(replace(data, sheet=None))
    with pytest.raises(InputError, match="has only 1 of the"):
        prepare("counts").fit(data).transform(dataset("counts", [[1, 2]], ["f3", "other"]))
    with pytest.raises(InputError, match="None of the 2 features"):
        prepare("counts").fit(dataset("counts", [[1, 0], [0, 1]]))
