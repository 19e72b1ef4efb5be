"""Samples of one person stay together whatever the sheet calls the person, and other columns are left alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort
from in_process import typed_sheet, validate
from table_files import read

from bloodmark.report.performance import headline
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.columns import Columns
from bloodmark.study.sheet import read_sheet
from bloodmark.validation.cohort import STATED, build_design


def cohort_with(data, ids=None, **columns):
    """The cohort that a sheet of these ids, the labels and these columns gives."""
    ids = data.samples if ids is None else np.array(ids)
    matrix = replace(data, samples=ids, sheet=None)
    sheet = typed_sheet({"sample": ids, "label": data.column("label")} | columns)
    return build_design(matrix, sheet, Analysis(), seed=1).cohort(matrix)


def grouped_as(found, truth):
    return np.array_equal(pd.factorize(found.data.column("group"))[0], pd.factorize(truth)[0])


def decoys(data, rng):
    """Columns that repeat, and follow the label, but name no person."""
    case = data.column("label") == "b"
    return {
        "age": rng.integers(40, 65, len(data)) + 5 * case,
        "score": rng.integers(0, 12, len(data)) + 12 * case,
        "weight": np.where(case, rng.integers(60, 75, len(data)), rng.uniform(60, 75, len(data)).round(3)),
        "subtype": np.where(case, rng.choice(list("ABCDEFGHIJ"), len(data)), "healthy"),
        "plate": rng.choice([f"plate {number}" for number in range(12)], len(data)),
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_person_is_found_among_decoys_under_any_header(seed):
    rng = np.random.default_rng(seed)
    data = cohort(rng.integers(15, 40), visits=2 + seed % 3, subject_sd=seed % 2, seed=seed)
    people = data.column("subject")
    names = np.char.replace(people, "p", "") if seed % 4 > 1 else people
    found = cohort_with(data, **decoys(data, rng), ref=names)
    assert grouped_as(found, people) and found.subjects_from == "the column 'ref'"
    assert not found.data.sheet_column("ref").is_covariate


@pytest.mark.parametrize("seed", range(20))
def test_unrelated_samples_are_not_grouped(seed):
    data = cohort(40 + 10 * seed, effect=1, seed=seed)
    ids = [f"site{row % 10}-{row}" for row in range(len(data))]
    found = cohort_with(data, ids, **decoys(data, np.random.default_rng(seed)))
    assert found.subjects_from is None and grouped_as(found, data.samples)


@pytest.mark.parametrize("form", ["{}_{}", "study-{}-visit{}", "{}.day.{}", "{}v{}"])
def test_ids_with_a_stem_are_grouped_if_their_rows_are_alike(form):
    data = cohort(16, visits=3, subject_sd=0.8)
    ids = [form.format(person, row % 3) for row, person in enumerate(data.column("subject"))]
    found = cohort_with(data, ids)
    assert grouped_as(found, data.column("subject")) and "stems" in found.subjects_from


def test_a_person_in_both_classes_is_found_by_likeness():
    data = cohort(20, visits=2, subject_sd=0.8).assign(label=["a", "b"] * 20)
    assert cohort_with(data, ref=data.column("subject")).subjects_from == "the column 'ref'"


def test_a_stated_subject_is_never_replaced():
    data = cohort(20, visits=2)
    found = cohort_with(data, subject=data.samples, ref=data.column("subject"))
    assert found.subjects_from == STATED and grouped_as(found, data.samples)


@pytest.mark.parametrize(("name", "people"), [("subject_case_id", 50), ("subject_submitted_id", 20)])
def test_random_labels_by_person_score_at_chance(data, tmp_path, name, people):
    folder = data.parent / "faults" / name
    counts = read(folder / "counts.tsv", "counts", read_sheet(folder / "samples.tsv", Columns()).ids.tolist())
    run = validate(counts, tmp_path, ["auto"], folder / "samples.tsv")
    auroc = run.cohort.scorer.intervals(run.folds[0].predictions).iloc[0]
    assert len(set(run.cohort.data.column("group"))) == people
    assert auroc["ci_low"] < 0.5 and auroc["value"] < 0.68


def test_samples_are_called_independent_subjects_only_on_evidence():
    data = cohort(20, visits=2)
    metrics = pd.DataFrame(
        [{"model": "auto", "metric": "auroc", "value": 0.6, "ci_low": 0.4, "ci_high": 0.8}]
    )
    assert "from 40 samples, each taken to be from a different person" in headline(cohort_with(data), metrics)
    assert "from 20 independent subjects" in headline(cohort_with(data, ref=data.column("subject")), metrics)


def test_real_recordings_are_grouped_by_their_ids(data):
    folder = data / "tables/repeated_parkinson_voice"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    table = read(folder / "matrix.tsv.gz", "analytes", sheet["sample"].tolist())
    assert grouped_as(cohort_with(replace(table, sheet=sheet)), sheet["subject"])
