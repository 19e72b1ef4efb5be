import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, with_columns, write_study
from hypothesis import given
from hypothesis import strategies as st

from bloodmark.errors import InputError
from bloodmark.models.splitting import grouped_folds
from bloodmark.settings.analysis import Analysis, ValidationSettings
from bloodmark.settings.columns import Columns
from bloodmark.study.sheet import read_sheet
from bloodmark.validation.cohort import build_design, load_cohort
from bloodmark.validation.splits import make_folds


@given(
    scheme=st.sampled_from(["kfold", "holdout", "balanced", "loo", "loso", "lobo"]),
    subjects=st.integers(9, 25),
    visits=st.integers(2, 4),
    paired=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_no_subject_is_on_both_sides(scheme, subjects, visits, paired, seed):
    sheet = cohort(subjects, visits).sheet
    sheet["batch"] = [str((row + 1) // 6) for row in range(len(sheet))]  # some subjects span two batches
    if paired:
        sheet["label"] = ["ab"[row % visits > 0] for row in range(len(sheet))]
    folds = make_folds(sheet, ValidationSettings(scheme=scheme, repeats=2, test_per_class=2), seed)
    assert len(folds) > 1
    for fold in folds:
        assert len(fold.test)
        assert not set(sheet["subject"][fold.train]) & set(sheet["subject"][fold.test])
        assert set(sheet["label"][fold.train]) == {"a", "b"}
    if scheme not in ("holdout", "balanced"):
        tested = np.concatenate([fold.test for fold in folds if fold.repeat == 1])
        assert sorted(tested) == list(range(len(sheet)))


def test_shuffled_folds_stay_stratified():
    data = cohort(20, visits=3)
    labels = data.column("label")
    for seed in range(50):
        for _, test in grouped_folds(labels, data.column("group"), 5, seed):
            assert sorted(labels[test]) == ["a"] * 6 + ["b"] * 6


def test_folds_drop_to_what_the_smallest_class_allows():
    labels = np.array(["rare"] * 3 + ["common"] * 20)
    folds = grouped_folds(labels, None, 5, seed=1)
    assert [list(labels[test]).count("rare") for _, test in folds] == [1, 1, 1]


def test_balanced_test_sets_use_everyone_equally():
    sheet = cohort(40).sheet
    folds = make_folds(sheet, ValidationSettings(scheme="balanced", test_per_class=6, repeats=10), seed=1)
    assert all(sheet["label"][fold.test].value_counts().tolist() == [6, 6] for fold in folds)
    assert set(np.bincount(np.concatenate([fold.test for fold in folds]))) == {3}


def test_a_class_confined_to_one_batch_cannot_be_left_out():
    sheet = cohort(10).sheet
    with pytest.raises(InputError, match="no sample of class"):
        make_folds(sheet.assign(batch=sheet["label"]), ValidationSettings(scheme="lobo"), 1)


def design_of(data, folder, **analysis):
    sheet = read_sheet(write_study(data, folder)[1], Columns())
    return build_design(data, sheet, Analysis(**analysis), seed=1)


def test_a_sample_with_lanes_in_two_batches_joins_them(tmp_path):
    data = cohort(24)
    lanes = data.sheet[["sample", "label"]].assign(
        batch=np.repeat([1, 2, 3, 4], 6), run=[f"SRR{n}" for n in range(24)]
    )
    pd.concat([lanes, lanes[:1].assign(batch=2, run="SRR99")]).to_csv(tmp_path / "lanes.csv", index=False)
    sheet, analysis = read_sheet(tmp_path / "lanes.csv", Columns()), Analysis(validation={"scheme": "lobo"})
    folds = build_design(data, sheet, analysis, seed=1).folds
    batches = [list(range(12)), list(range(12, 18)), list(range(18, 24))]
    assert [fold.test.tolist() for fold in folds] == batches
    assert [fold.train.tolist() for fold in folds] == [sorted(set(range(24)) - set(rows)) for rows in batches]


def test_lanes_that_join_every_batch_leave_none_to_hold_out():
    sheet = cohort(12).sheet.assign(batch=["1;2"] + ["1"] * 5 + ["2"] * 6)
    with pytest.raises(InputError, match="cannot hold out a batch"):
        make_folds(sheet, ValidationSettings(scheme="lobo"), 1)


def test_a_copy_of_a_test_sample_is_not_trained_on(tmp_path):
    data = cohort(40, features=300).assign(split=["train"] * 30 + ["test"] * 10)
    data.values[0] = data.values[38]
    split = design_of(data, tmp_path).cohort(data)
    assert split.withheld == ["s0"]
    assert (len(split.data), len(split.held_out)) == (29, 10)


def test_merged_rows_average_what_was_observed_and_survive_saving(tmp_path):
    data = with_columns(cohort(10, visits=3), day=[1, 1, 2] * 10)
    data.values[0, 0] = np.nan
    design = design_of(data, tmp_path, merge_by="day")
    data.save(tmp_path / "matrix")
    design.save(tmp_path / "design")
    loaded = load_cohort(tmp_path / "matrix", tmp_path / "design")
    assert len(loaded.data) == 20
    assert loaded.data.values[0, :2] == pytest.approx([data.values[1, 0], data.values[:2, 1].mean()])
    assert [fold.test.tolist() for fold in loaded.folds] == [fold.test.tolist() for fold in design.folds]
