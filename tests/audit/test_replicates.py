from itertools import combinations

import numpy as np
import pytest
from audit_cohorts import dataset, kmer_dataset, real_libraries, real_table, resample
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from in_process import split

from bloodmark.audit.audit import Audit
from bloodmark.audit.checks.replicates import check_label_swaps, check_replicates
from bloodmark.display.section import Section
from bloodmark.simulate import fragmentation
from bloodmark.validation.cohort import merge_rows
from bloodmark.validation.replicates.sets import find_replicates


def true_pairs(sources):
    return [(a, b) for a, b in combinations(range(len(sources)), 2) if sources[a] == sources[b]]


def subjects_joined(table):
    subjects = table.column("subject")
    return [(a, b) for a, b in find_replicates(table) if subjects[a] != subjects[b]]


@pytest.mark.parametrize(
    "name",
    [
        "mirna_ms_fingolimod",
        "mirna_ibd_germany",
        "mirna_als_gse168714",
        "array_golub_split",
        "array_ra_synovium_2studies",
        "repeated_parkinson_voice",
        "analytes_covid_wuhan",
    ],
)
def test_real_subjects_are_not_merged(data, name):
    assert subjects_joined(real_table(data, name)) == []


@pytest.mark.parametrize("width", [1, 1000])
def test_patients_stay_apart_once_their_reports_are_merged(data, width):
    table = real_table(data, "analytes_covid_wuhan")
    days = np.nan_to_num(table.sheet_column("days_from_admission").numbers) // width
    assert subjects_joined(merge_rows(table.assign(merge_key=days.astype(str)))) == []


@pytest.mark.parametrize("name", ["parkinson_collapsed", "miseq_sop_16s"])
def test_runs_of_real_libraries_are_joined_and_the_libraries_are_not(data, name):
    sequences, counts = real_libraries(data, name)
    for k in (4, 9):
        assert find_replicates(kmer_dataset(sequences, counts, k)) == []
    rng = np.random.default_rng(1)
    sources = np.r_[np.arange(len(counts)), 0, 0, 5]
    runs = resample(counts, sources, 10 ** rng.uniform(4.5, 6, len(sources)), rng)
    assert find_replicates(kmer_dataset(sequences, runs)) == true_pairs(sources)


@pytest.mark.parametrize(("depths", "scale"), [((5, 5.01), 1), ((5, 7), 1), ((5.5, 5.51), 0.37)])
def test_four_runs_of_every_sample(data, depths, scale):
    rng = np.random.default_rng(2)
    sources = rng.permutation(np.repeat(np.arange(54), 4))
    runs = resample(
        real_table(data, "mirna_ms_fingolimod").values, sources, 10 ** rng.uniform(*depths, 216), rng
    )
    assert find_replicates(dataset("counts", runs * scale)) == true_pairs(sources)


@pytest.mark.parametrize(("copies", "copied"), [(1, 45), (3, 10)])
def test_runs_of_some_samples_do_not_join_the_others(data, copies, copied):
    sources = np.r_[np.arange(54), np.repeat(np.arange(copied), copies)]
    runs = resample(real_table(data, "mirna_ms_fingolimod").values, sources, 1e6, np.random.default_rng(8))
    assert find_replicates(dataset("counts", runs)) == true_pairs(sources)


@pytest.mark.parametrize(
    ("name", "depth", "noise"), [("mirna_ms_fingolimod", 1e6, 0.3), ("mirna_ibd_germany", 5e4, 0.1)]
)
def test_noisy_preparations_of_every_sample_are_nearly_all_found(data, name, depth, noise):
    rng = np.random.default_rng(9)
    sources = np.repeat(np.arange(54), 4)
    prepared = real_table(data, name).values[sources]
    runs = resample(prepared * rng.lognormal(0, noise, prepared.shape), np.arange(216), depth, rng)
    found, true = set(find_replicates(dataset("counts", runs))), set(true_pairs(sources))
    assert len(found & true) > 0.9 * len(true) and len(found - true) < 0.1 * len(true)


@pytest.mark.parametrize("copied", [3, 72])
@pytest.mark.parametrize("noise", [0, 0.15])
def test_arrays_hybridised_twice(data, copied, noise):
    rng = np.random.default_rng(3)
    sources = np.r_[np.arange(72), np.arange(copied)]
    values = real_table(data, "array_golub_split").values[sources]
    values = values * rng.lognormal(0, noise, values.shape) * rng.uniform(0.5, 2, (len(sources), 1))
    assert find_replicates(dataset("microarray", values)) == true_pairs(sources)


@pytest.mark.parametrize("copied", [2, 60])
def test_analytes_measured_twice_with_gaps(copied):
    rng = np.random.default_rng(4)
    sources = np.r_[np.arange(60), np.arange(copied)]
    values = np.exp(rng.normal(size=(60, 30))[sources] + rng.normal(0, 0.08, (len(sources), 30)))
    values[rng.random(values.shape) < 0.1] = np.nan
    assert find_replicates(dataset("analytes", values * np.geomspace(1e-3, 1e4, 30))) == true_pairs(sources)


def test_copies_with_other_labels_are_swaps_unless_they_are_one_subjects(tmp_path):
    def findings(**columns):
        values = np.random.default_rng(10).normal(size=(30, 40))[np.r_[0, 0, 1, 1, 2:30]]
        rows = dataset("analytes", values, label=np.r_[["a"] * 2, np.resize(["a", "b"], 30)], **columns)
        audit = Audit(**split(rows, tmp_path, positive="a"))
        checks = {"replicates": check_replicates, "label_swap": check_label_swaps}
        with Section(tmp_path, "audit") as part:
            return {name: message for name, check in checks.items() for _, message in check(audit, part)}

    found = findings()
    assert found["replicates"].startswith("4 samples") and "1 pair: 's2' and 's3'." in found["label_swap"]
    assert findings(subject=np.r_[0, 0, 1, 1, 2:30]) == {"replicates": "No hidden replicates were found."}
    assert "test samples: 's1'" in findings(split=["test"] + ["train"] * 31)["replicates"]


def test_rows_that_say_too_little_are_not_copies():
    rng = np.random.default_rng(5)
    analytes = rng.normal(size=(40, 30))
    analytes[:2] = np.r_[1.5, 2.5, 3.5, np.full(27, np.nan)]
    analytes[:, 15:][rng.random((40, 15)) < 0.6] = -9  # below detection
    analytes[2:4] = np.r_[np.full(15, np.nan), np.full(15, -9)]
    counts = rng.poisson(rng.lognormal(4, 1, (40, 300))).astype(float)
    counts[:4] = 0
    counts[2:4, :3] = 500
    assert find_replicates(dataset("analytes", analytes)) == []
    assert find_replicates(dataset("counts", counts)) == []
    assert find_replicates(dataset("genotypes", np.full((20, 12), "A*02"))) == []


@pytest.mark.parametrize("features", [8, 12, 40])
def test_chance_gaps_in_few_dimensions_are_not_copies(features):
    rng = np.random.default_rng(6)
    values = rng.normal(size=(1500, 2)) @ rng.normal(size=(2, features))
    assert find_replicates(dataset("analytes", values)) == []


def test_classes_and_batches_are_not_copies():
    rng = np.random.default_rng(7)
    means = rng.lognormal(4, 1, (3, 300))
    assert find_replicates(dataset("counts", rng.poisson(np.repeat(means, 10, axis=0)).astype(float))) == []
    batches = np.repeat(np.arange(10), 6)
    values = 8 + 2 * rng.normal(size=(10, 300))[batches] + rng.normal(size=(60, 300))
    assert find_replicates(dataset("microarray", values, batch=batches)) == []


def people(rng, size, per_class):
    """Log abundances of unrelated people, whose classes differ more than they do."""
    classes = rng.normal(0, 0.6, (size, 120))[np.arange(size) // per_class]
    return rng.normal(0, 1.5, 120) + classes + rng.normal(0, 0.45, (size, 120))


def libraries(rng, logs, sources, noise=0.02):
    prepared = np.exp(logs[sources] + rng.normal(0, noise, (len(sources), logs.shape[1])))
    return dataset("counts", resample(prepared, np.arange(len(sources)), 6e4, rng))


@pytest.mark.parametrize("size", range(6, 16))
def test_a_tiny_cohort_has_the_copies_that_it_was_given_and_no_others(size):
    for seed in range(3):
        rng = np.random.default_rng([size, seed])
        logs = people(rng, size, per_class=(size + 1) // 2)
        for copied in (0, 1, size):
            sources = np.r_[:size, :copied]
            assert find_replicates(libraries(rng, logs, sources)) == true_pairs(sources)


@pytest.mark.parametrize(("classes", "per_class"), [(2, 3), (4, 3), (3, 2), (2, 4)])
def test_replicated_pools_are_no_evidence_that_a_small_class_is_one_person(classes, per_class):
    size = classes * per_class
    sources = np.r_[:size, np.repeat(size + np.arange(5), per_class)]
    for seed in range(10):
        rng = np.random.default_rng(seed)
        logs = np.r_[people(rng, size, per_class), rng.normal(0, 0.45, (5, 120))]
        assert find_replicates(libraries(rng, logs, sources)) == true_pairs(sources)


def test_the_simulated_papers_six_donors_stay_apart_beside_its_mixes(monkeypatch, tmp_path):
    """Counts are drawn from the simulation's own abundances, which spares writing and trimming its reads."""
    written = []
    monkeypatch.setattr("bloodmark.simulate.reads.write_library", lambda *given: written.append(given[1:4]))
    rows = [row for row in fragmentation.sheet(1) if row["batch"] == "I"]
    fragmentation.write(tmp_path, rows, 1)
    sequences, abundances, depths = zip(*written, strict=True)
    for kit in fragmentation.KITS:
        own = [number for number, row in enumerate(rows) if row["prep"] == kit]
        counts = resample(np.array(abundances), own, np.array(depths)[own], np.random.default_rng(0))
        found = find_replicates(kmer_dataset(list(sequences[0]), counts, k=7))
        assert found == true_pairs([rows[number]["subject"] for number in own])


def test_noisy_copies_are_found_beside_exact_ones_where_they_are_widespread_too():
    rng = np.random.default_rng(11)
    sources = np.repeat(np.arange(16), 3)
    noise = np.where(sources < 8, 0.02, 0.25)[:, None]
    assert find_replicates(libraries(rng, people(rng, 16, 16), sources, noise)) == true_pairs(sources)


@given(
    st.sampled_from(["counts", "microarray", "analytes"]),
    arrays(
        np.float32,
        st.tuples(st.integers(1, 14), st.integers(1, 14)),
        elements=st.sampled_from([0, 1, 0.5, 900, np.nan]),
    ),
)
def test_any_table_gives_ordered_pairs_of_its_rows(kind, values):
    assert all(0 <= a < b < len(values) for a, b in find_replicates(dataset(kind, values)))
