import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.models.lstm.classifier import LSTMClassifier
from bloodmark.models.lstm.inputs import read_libraries, shares_of, tokenize
from bloodmark.models.splitting import grouped_folds
from bloodmark.reads.table import CollapsedTable, write_table
from bloodmark.storable import from_stored, to_stored

pytestmark = [pytest.mark.xdist_group("lstm"), pytest.mark.slow]

PLANTED = slice(20, 28)


def random_reads(count=200):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(list("ACGT"), rng.integers(19, 25))) for _ in range(count)]


def dataset(folder, tables, samples):
    folder.mkdir(exist_ok=True)
    paths = [str(folder / f"{row}.parquet") for row in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        pq.write_table(pa.table({name: table[name].tolist() for name in table}), path)
    notes = {"counting": {"molecules": False}}
    values = np.zeros((len(paths), 0))
    return Dataset("reads", values, np.array([]), np.array(samples), sequences=np.array(paths), notes=notes)


def cohort(folder, subjects, fold=2.5, fragments=1, classes=2, depth=50_000, seed=0):
    """Each class but the first raises eight reads of its own. Fragments are draws from one subject's profile."""
    rng, reads = np.random.default_rng(seed), random_reads()
    codes = np.arange(subjects) % classes
    levels = np.exp(rng.normal(0, 0.4, (subjects, len(reads)))) / np.arange(1, len(reads) + 1)
    for code in range(1, classes):
        levels[codes == code, PLANTED.start * code : PLANTED.start * code + 8] *= fold
    rows = np.repeat(np.arange(subjects), fragments)
    counts = [rng.multinomial(depth // fragments, levels[row] / levels[row].sum()) for row in rows]
    tables = [pd.DataFrame({"sequence": reads, "count": row}).query("count > 0") for row in counts]
    return dataset(folder, tables, rows.astype(str)), np.array(list("abcde"))[codes[rows]]


def cross_validated_auroc(data, labels, groups, seed=0):
    scores = np.zeros(len(data))
    for train, test in grouped_folds(labels, groups, 4, seed):
        model = LSTMClassifier().fit(data.take(train), labels[train], groups[train])
        scores[test] = model.predict_proba(data.take(test))[:, 1]
    pooled = pd.DataFrame({"score": scores, "case": labels == model.classes_[1]}).groupby(data.samples).mean()
    return roc_auc_score(pooled["case"], pooled["score"])


def test_learns_planted_signal_and_names_the_reads(tmp_path):
    data, labels = cohort(tmp_path, 40)
    assert cross_validated_auroc(data, labels, data.samples) >= 0.9
    reads, weights = LSTMClassifier().fit(data, labels).named_importances(data.features)
    importances = pd.Series(weights, reads)
    assert len(set(importances.nlargest(8).index) & set(random_reads()[PLANTED])) >= 6


def test_stays_at_chance_on_fragments_unless_they_leak(tmp_path):
    data, labels = cohort(tmp_path, 100, fold=1, fragments=3)
    assert 0.35 < cross_validated_auroc(data, labels, data.samples) < 0.65
    assert cross_validated_auroc(data, labels, np.arange(len(data))) > 0.8


def test_trained_on_shallow_fragments_it_predicts_whole_samples_of_several_classes(tmp_path):
    data, labels = cohort(tmp_path / "train", 45, fold=3, fragments=5, classes=3)
    new, truth = cohort(tmp_path / "new", 30, fold=3, classes=3, depth=500_000, seed=1)
    assert np.mean(LSTMClassifier().fit(data, labels).predict(new) == truth) >= 0.9


def test_early_stopping_holds_out_whole_subjects(tmp_path):
    data, labels = cohort(tmp_path, 40, fold=1, fragments=4)
    honest = LSTMClassifier().fit(data, labels, data.samples).chosen_
    leaky = LSTMClassifier().fit(data, labels, np.arange(len(data))).chosen_
    assert min(honest["validation_loss"]) > 0.5 > min(leaky["validation_loss"])


def test_a_saved_model_is_untouched_by_later_fits_and_by_other_rows(tmp_path):
    data, labels = cohort(tmp_path, 12)
    model = LSTMClassifier().fit(data, labels)
    expected, saved = model.predict_proba(data), to_stored(model)
    LSTMClassifier().fit(data, labels[::-1])
    loaded = from_stored(saved)
    np.testing.assert_array_equal(loaded.predict_proba(data), expected)
    np.testing.assert_allclose(loaded.predict_proba(data.take([3])), expected[[3]], atol=1e-6)
    np.testing.assert_equal(LSTMClassifier().fit(data, labels).weights_, model.weights_)


def test_a_seed_repeats_in_another_process_with_other_threads(tmp_path):
    data, labels = cohort(tmp_path, 12)
    data.save(tmp_path / "matrix")
    script = (
        "import sys, pathlib; from bloodmark.dataset import Dataset; from bloodmark.models.lstm.classifier import *;"
        "assert 'tensorflow' not in sys.modules; data = Dataset.load(pathlib.Path(sys.argv[1]));"
        "print(LSTMClassifier().fit(data, list('ab' * 6)).predict_proba(data).tolist())"
    )
    env = os.environ | {"PYTHONHASHSEED": "7", "TF_NUM_INTRAOP_THREADS": "4", "OMP_NUM_THREADS": "4"}
    other = subprocess.run([sys.executable, "-c", script, tmp_path / "matrix"], capture_output=True, env=env)
    here = LSTMClassifier().fit(data, labels).predict_proba(data).tolist()
    assert other.stdout.decode().strip() == str(here), other.stderr
    assert LSTMClassifier(random_state=1).fit(data, labels).predict_proba(data).tolist() != here


def test_without_tensorflow_the_message_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    monkeypatch.setitem(sys.modules, "keras", None)
    monkeypatch.delitem(sys.modules, "bloodmark.models.lstm.network", raising=False)
    with pytest.raises(InputError, match=r'pip install "\.\[lstm\]"'):
        LSTMClassifier().fit(*cohort(tmp_path, 4))


def test_one_subject_a_class_and_identical_libraries_still_fit(tmp_path):
    table = pd.DataFrame({"sequence": ["ACG", "ACGTNACGTACGT" * 9], "count": [5, 2]})
    data = dataset(tmp_path, [table, table], ["x", "y"])
    probabilities = LSTMClassifier().fit(data, np.array(["a", "b"])).predict_proba(data)
    np.testing.assert_allclose(probabilities, 0.5, atol=0.01)


def test_bad_parameters_are_refused(tmp_path):
    with pytest.raises(InputError, match="k cannot be 20"):
        LSTMClassifier(k=20).fit(*cohort(tmp_path, 4))


@pytest.mark.parametrize(("molecules", "expected"), [(False, [0, 0.5, 0.4]), (True, [0, 2 / 6, 3 / 6])])
def test_libraries_are_counted_as_the_matrix_is(tmp_path, molecules, expected):
    inserts = np.frombuffer(b"AAAACCCCGGGG", np.uint8), np.array([0, 4, 8, 12], np.int32)
    rows, umis = np.array([[0, 0, 1, 1, 1, 2], [5, 6, 5, 6, 7, 5]], np.int32)
    write_table(CollapsedTable(*inserts, np.array([3, 2, 2, 1, 1, 1]), rows, umis), tmp_path / "x.parquet")
    libraries, _ = read_libraries([tmp_path / "x.parquet"], 2, molecules)
    assert shares_of(["GGGG", "AAAA", "CCCC"], libraries).tolist() == [expected]


@given(st.lists(st.text("ACGTN", min_size=1, max_size=30), min_size=1), st.integers(1, 7), st.integers(1, 7))
def test_tokens_match_a_plain_loop(reads, k, stride):
    def number(kmer):
        return (
            0 if "N" in kmer or len(kmer) < k else int(kmer.translate(str.maketrans("ACGT", "0123")), 4) + 1
        )

    for read, tokens in zip(reads, tokenize(reads, k, stride).tolist(), strict=True):
        last = max(len(read) - k, 0)
        expected = [number(read[start : start + k]) for start in [*range(0, last, stride), last]]
        assert tokens == [0] * (len(tokens) - len(expected)) + expected


def test_beats_chance_on_real_libraries(data, tmp_path):
    folder = data / "reads/parkinson_collapsed"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    tables = [pd.read_csv(folder / f"{sample}.tsv.gz", sep="\t") for sample in sheet["sample"]]
    libraries = dataset(tmp_path, tables, sheet["sample"].tolist())
    assert cross_validated_auroc(libraries, sheet["label"].to_numpy(str), libraries.samples) > 0.6
