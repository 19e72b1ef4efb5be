import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import require
from numpy.testing import assert_allclose, assert_array_equal
from table_files import read

from bloodmark.dataset import Dataset
from bloodmark.kinds import kind_named
from bloodmark.preprocess.combat import ComBat
from bloodmark.preprocess.microarray import quantile_normalise, quantile_reference
from bloodmark.settings.tables import PreprocessSettings

REFERENCE = """
x <- as.matrix(read.delim("{folder}/matrix.tsv.gz", row.names = 1, check.names = FALSE))
sheet <- read.delim("{folder}/samples.tsv")
x <- x[, sheet$sample]
logged <- log2(limma::normalizeQuantiles(x))
writeBin(c(logged), "limma")
writeBin(c(sva::ComBat(logged, sheet$batch)), "sva")
x <- x[1:500, ]
writeBin(c(sva::ComBat(log2(x), rep(1:3, c(10, 20, 33)))), "sva_of_three")
x[seq(1, length(x), 7)] <- NA
writeBin(c(limma::normalizeQuantiles(x)), "limma_with_gaps")
"""


def normalise(data, **settings):
    return kind_named(data.kind).normaliser(PreprocessSettings(**settings)).fit_transform(data)


def corrected_for(batches, values):
    return ComBat().fit_transform(values.copy(), arrays(values, batch=batches))


@pytest.mark.slow
@pytest.mark.xdist_group("microarray")
class TestAgainstR:
    @pytest.fixture(scope="class")
    @staticmethod
    def arrays(data):
        folder = data / "tables/array_ra_synovium_2studies"
        sheet = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str)
        return replace(read(folder / "matrix.tsv.gz", "microarray", sheet["sample"]), sheet=sheet)

    @pytest.fixture(scope="class")
    @staticmethod
    def r(data, tmp_path_factory):
        require("Rscript")
        folder = tmp_path_factory.mktemp("r")
        script = REFERENCE.format(folder=data / "tables/array_ra_synovium_2studies")
        subprocess.run(["Rscript", "-"], input=script, text=True, cwd=folder, check=True, capture_output=True)
        return {path.name: np.fromfile(path).reshape(63, -1) for path in folder.iterdir()}

    @pytest.mark.parametrize(("peer", "combat"), [("limma", False), ("sva", True)])
    def test_the_whole_preparation(self, arrays, r, peer, combat):
        assert_allclose(normalise(arrays, combat=combat), r[peer], rtol=0, atol=1e-4)

    def test_three_uneven_batches(self, arrays, r):
        batches, logged = np.repeat(list("abc"), [10, 20, 33]), np.log2(arrays.values[:, :500])
        corrected = corrected_for(batches, logged)
        assert_allclose(corrected, r["sva_of_three"], rtol=0, atol=1e-4)

    def test_quantiles_with_missing_values(self, arrays, r):
        values = arrays.values[:, :500].astype(float)
        values.flat[::7] = np.nan
        quantile_normalise(values, quantile_reference(values))
        assert_allclose(values, r["limma_with_gaps"], rtol=1e-6)


def arrays(values, detection=None, kind="microarray", **columns):
    values = np.array(values, np.float32)
    names = (
        np.array([f"{letter}{n}" for n in range(size)])
        for letter, size in zip("fs", values.shape[::-1], strict=True)
    )
    p = None if detection is None else np.array(detection, np.float32)
    return Dataset(kind, values, *names, p, sheet=pd.DataFrame(columns) if columns else None)


def fitted(data, **settings):
    unscaled = PreprocessSettings(standardise=False, **settings)
    preprocessor = kind_named(data.kind).preprocessor("numeric", unscaled)
    preprocessor.fit_transform(data)
    return preprocessor


def test_a_new_array_gets_the_training_arrays_distribution():
    made = fitted(arrays([[48, 96, 192], [320, 160, 80]]))
    assert_array_equal(made.transform(arrays([[5000, 9000, 100]])), [[7, 8, 6]])


def test_log2_is_taken_only_of_arrays_that_need_it():
    assert_array_equal(
        fitted(arrays([[6, 7, 8]]), quantile=False).transform(arrays([[6, 7, 9]])), [[6, 7, 9]]
    )
    mixed = arrays([[64, 128, 256], [6, 7, 9]])
    assert_array_equal(fitted(mixed, quantile=False).transform(mixed), [[6, 7, 8], [6, 7, 9]])
    assert_array_equal(fitted(mixed.take([1]), quantile=False).transform(mixed), [[6, 7, 8], [6, 7, 9]])


def test_intensities_within_the_noise_share_one_floor():
    data = arrays([[-20, -16, 0, 3, 64]])
    assert_array_equal(fitted(data).transform(data), [[4, 4, 4, 4, 6]])


def test_the_detection_filter_counts_training_arrays_only():
    p = np.full((10, 3), 0.5)
    p[:2, 0] = p[:1, 1] = 0.01
    p[:, 2] = 0.05
    made = fitted(arrays(np.full((10, 3), 100), p))
    assert list(made.names()) == ["f0"]
    assert made.transform(arrays([[100, 100, 100]], [[1, 0, 0]])).shape == (1, 1)


def test_each_arrays_own_background_is_subtracted():
    data = arrays([[40, 50, 60, 114], [90, 100, 110, 164]], [[0.9, 0.5, 0.2, 0]] * 2)
    assert_array_equal(fitted(data, background=True, quantile=False).transform(data), [[6], [6]])


@pytest.mark.parametrize("kind", ["counts", "microarray", "analytes"])
def test_batch_correction_of_one_sample_a_missing_batch_and_an_unseen_one(kind):
    random = np.random.default_rng(0)
    batch = np.tile([0, 1, 2], 40)
    values = np.exp(5 + random.normal(0, 0.2, (120, 50)) + random.normal(0, 0.5, (3, 50))[batch])
    data = arrays(values, kind=kind, batch=np.array(list("abc"))[batch])
    train, test = data.take(range(90)), data.take(range(90, 120))
    corrected, plain = fitted(train, combat=True), fitted(train)

    def between_batches(matrix):
        return (pd.DataFrame(matrix).groupby(batch[90:]).mean().var() / matrix.var(axis=0)).median()

    assert between_batches(corrected.transform(test)) < 0.2 < 0.8 < between_batches(plain.transform(test))
    only_a = test.take(range(0, 30, 3))
    assert_array_equal(corrected.transform(only_a), corrected.transform(test)[::3])
    assert corrected.cautions(only_a) == []
    new = replace(test.take([0]), sheet=pd.DataFrame({"batch": ["d"]}))
    assert_array_equal(corrected.transform(new), plain.transform(new))
    assert corrected.cautions(new) == ["Not corrected for batch, as training had none of theirs: 's90'."]


def test_a_batch_of_one_training_sample_keeps_its_spread():
    values = np.random.default_rng(0).normal(size=(11, 200))
    values[10] += 3
    batches = np.array(["a"] * 10 + ["b"])
    corrected = corrected_for(batches, values)
    assert abs(corrected[10].mean() - corrected[:10].mean()) < 0.3
    assert corrected[10].std() > 0.25


def test_sparse_counts_in_many_batches_are_corrected_too(data):
    folder = data / "tables/mirna_als_gse168714"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str)
    counts = replace(read(folder / "matrix.tsv.gz", "counts", sheet["sample"]), sheet=sheet)

    def share_of_batch(combat):
        matrix = pd.DataFrame(normalise(counts, combat=combat))
        return matrix.groupby(sheet["batch"]).transform("mean").var().sum() / matrix.var().sum()

    by_chance = (sheet["batch"].nunique() - 1) / (len(sheet) - 1)
    assert share_of_batch(True) < by_chance < share_of_batch(False) / 2
