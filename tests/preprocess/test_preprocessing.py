from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import with_columns, write_study
from scipy.sparse import csr_array

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.io.spellings import one_spelling, without_missing
from bloodmark.kinds import kind_named
from bloodmark.preprocess.covariates import Covariate
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.storable import from_stored, to_stored
from bloodmark.study.study import load_study

KINDS = ["reads", "counts", "microarray", "analytes"]


def dataset(kind, values, features=None, batch="", label="", **columns):
    values = np.array(values, np.float32)
    names = np.array(features or [f"f{i}" for i in range(values.shape[1])])
    samples = np.array([f"s{i}" for i in range(len(values))])
    sheet = pd.DataFrame({"sample": samples, "group": samples, "batch": batch, "label": label, "stratum": ""})
    if kind == "reads":
        values, names = csr_array(values.astype(np.uint32)), names.astype("S")
    as_read = {name: one_spelling(without_missing(cells)) for name, cells in columns.items()}
    return with_columns(Dataset(kind, values, names, samples, sheet=sheet), **as_read)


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


def prepare(kind, input_type="numeric", features=(), covariates=(), **settings):
    steps = kind_named(kind).preprocessor(input_type, PreprocessSettings(**settings), features)
    return steps.then(*map(Covariate, covariates))


def fit(preprocessor, data):
    preprocessor.fit_transform(data)
    return preprocessor


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"combat": True, "background": True, "covariates": ["age", "sex"]}])
def test_a_row_is_transformed_alone_by_name_without_its_label_and_after_storage(kind, options):
    data = cohort(kind)
    train, test = data.take(range(18)), data.take(range(18, 24))
    fitted = prepare(kind, **options)
    matrix = fitted.fit_transform(train)
    assert matrix.dtype == np.float32 and matrix.shape[1] == len(fitted.names())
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
    loaded = from_stored(to_stored(fitted))
    np.testing.assert_array_equal(loaded.transform(test), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_an_outlier_in_a_test_row_changes_nothing_else(kind):
    data = cohort(kind)
    fitted = fit(prepare(kind, combat=True), data.take(range(18)))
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
    normaliser = kind_named(kind).normaliser(PreprocessSettings())
    matrix = normaliser.fit_transform(data)
    assert list(normaliser.names()) == ["f0", "f1"]
    np.testing.assert_allclose(matrix, np.log2(np.array([[3e5, 7e5], [3e5, 1e5], [0, 0]]) + 1), rtol=1e-6)
    panel = fit(prepare(kind, features=["f2", "f0"], log=False, standardise=False), data)
    np.testing.assert_allclose(panel.transform(data), [[0, 3e5], [6e5, 3e5], [0, 0]], rtol=1e-6)
    np.testing.assert_array_equal(prepare(kind, "counts").fit_transform(data), [[3, 7], [30, 10], [0, 0]])
    plain = prepare(kind, depth=False, log=False).fit_transform(data.take([0, 1]))
    np.testing.assert_array_equal(plain, [[-1, -1], [1, 1]])


def test_reads_keep_the_most_abundant_kmers_and_absent_ones_are_zero():
    data = dataset("reads", [[900, 1, 5, 4], [0, 1, 5, 4]], ["AA", "AC", "AG", "AT"])
    fitted = fit(prepare("reads", "counts", max_features=2), data)
    assert list(fitted.names()) == ["AG", "AT"]
    new = dataset("reads", [[8, 2]], ["AT", "CC"])
    np.testing.assert_array_equal(fitted.transform(new), [[0, 8]])
    assert fitted.cautions(new) == []


def test_fragments_of_one_sample_do_not_make_a_kmer_common():
    data = replace(dataset("reads", [[1, 1], [1, 1], [0, 1]]), samples=np.array(["a", "a", "b"]))
    assert list(fit(prepare("reads"), data).names()) == ["f1"]


def test_analytes_get_the_training_median_and_a_log_if_skewed():
    even, skewed = [1, 2, np.nan, 3, 4, 5], [1, 2, 2, 4, 0, 1024]
    data = dataset("analytes", np.array([even, skewed, [np.nan] * 6]).T)
    fitted = fit(prepare("analytes", standardise=False), data)
    np.testing.assert_array_equal(fitted.transform(data).T, [[1, 2, 3, 3, 4, 5], [0, 1, 1, 2, -1, 10]])
    assert list(fitted.logged()) == [False, True]
    new = dataset("analytes", [[8]], ["f1"])
    np.testing.assert_array_equal(fitted.transform(new), [[3, 3]])
    assert "lacks 1 of the model's 2 features" in fitted.cautions(new)[0]
    assert list(fit(prepare("analytes", max_missing=0.1), data).names()) == ["f1"]


def test_new_features_match_in_any_letter_case_unless_that_is_ambiguous():
    train = dataset("analytes", [[1, 1, 1, 1], [3, 3, 3, 3]], ["CRP", "Ldh", "CO", "Co"])
    fitted = fit(prepare("analytes", standardise=False), train)
    new = dataset("analytes", [[7, 8, 9]], ["LDH", "CRP", "CO"])
    np.testing.assert_array_equal(fitted.transform(new), [[8, 7, 9, 2]])


def test_covariates_are_numbers_or_categories_of_the_training_samples():
    train = dataset("analytes", [[1], [2], [3]], age=["10", "30,0", "NA"], sex=["F", "m", "f"])
    fitted = fit(prepare("analytes", covariates=["age", "sex"]), train)
    assert list(fitted.names()) == ["f0", "age", "sex=F", "sex=m"]
    new = dataset("analytes", [[2], [2]], age=["40", ""], sex=["M", "other"])
    np.testing.assert_array_equal(fitted.transform(new), [[0, 2, 0, 1], [0, 0, 0, 0]])
    with pytest.raises(InputError, match="column 'age', sample 's0': 'old' is not a number"):
        fitted.transform(dataset("analytes", [[2]], age=["old"], sex=["F"]))
    with pytest.raises(InputError, match="sheet has no column 'age'"):
        fitted.transform(dataset("analytes", [[2]], sex=["F"]))


def test_counts_stay_counts_after_batch_correction():
    values = np.random.default_rng(1).poisson(200, (20, 30))
    values[:10, :15] *= 3
    data = dataset("counts", values, batch=["a"] * 10 + ["b"] * 10)
    corrected = prepare("counts", "counts", combat=True).fit_transform(data)
    share = corrected[:, :15].sum(axis=1) / corrected.sum(axis=1)
    assert abs(share[:10].mean() - share[10:].mean()) < 0.01
    np.testing.assert_allclose(corrected.sum(axis=1), values.sum(axis=1), rtol=0.1)


def test_mistakes_are_named(tmp_path):
    data = cohort("counts")
    with pytest.raises(InputError, match=r"lists 'F12', which the data lack\. Did you mean 'f12'"):
        fit(prepare("counts", features=["f1", "F12"]), data)
    _, samples, _, table, *_ = write_study(data.assign(batch=""), tmp_path)
    config = {"samples": samples, "table": table, "kind": "counts", "preprocess": {"combat": True}}
    assert "the sheet gives no batches" in load_study(validated(StudyConfig, config)).label_error
    with pytest.raises(InputError, match="has only 1 of the"):
        fit(prepare("counts"), data).transform(dataset("counts", [[1, 2]], ["f3", "other"]))
    with pytest.raises(InputError, match="None of the 2 features"):
        fit(prepare("counts"), dataset("counts", [[1, 0], [0, 1]]))
