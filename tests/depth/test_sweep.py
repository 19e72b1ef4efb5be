from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from in_process import typed_sheet
from scipy.sparse import csr_array

from bloodmark.dataset import Dataset
from bloodmark.depth.sweep import (
    enough_depth,
    first_block_advantage,
    predictions_on,
    sub_datasets,
)
from bloodmark.errors import InputError
from bloodmark.settings.analysis import Analysis, ValidationSettings
from bloodmark.settings.fragments import FragmentSettings
from bloodmark.settings.loading import validated
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import build_design
from bloodmark.validation.metrics import stacked
from bloodmark.validation.protocols import GROUPED

SUBJECTS, FEATURES = 60, 80
SPECS = [ModelSpec(kind="reads", model="logistic", positive="case")]
ANALYSIS = Analysis(validation={"folds": 3, "repeats": 1})
SHEET = typed_sheet(
    {"sample": [f"s{n}" for n in range(SUBJECTS)], "label": np.resize(["case", "control"], SUBJECTS)}
)


def matrix(folds):
    """A row for each of `folds`, which is how far the cases differ in that block of each sample."""
    rng = np.random.default_rng(0)
    levels = np.repeat(rng.lognormal(5, 0.4, (SUBJECTS, 1, FEATURES)), len(folds), axis=1)
    levels[::2, :, :10] *= np.array(folds)[:, None]
    counts = rng.poisson(levels).reshape(-1, FEATURES)
    samples = np.repeat(SHEET.ids, len(folds))
    names = np.arange(FEATURES).astype(bytes)
    return Dataset("reads", csr_array(counts), names, samples, totals=counts.sum(axis=1))


@pytest.fixture(scope="module")
def cohort():
    return build_design(matrix([1]), SHEET, ANALYSIS, 1).cohort(matrix([1]))


@pytest.mark.parametrize(
    ("size", "blocks"), [(0.1, 10), (0.2, 5), (0.3, 3), (0.4, 2), (1, 1), (0.00016, 6250)]
)
def test_sizes_give_the_papers_numbers_of_blocks(size, blocks):
    assert FragmentSettings(size=size).blocks == blocks


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"size": 0.3, "use": 4}, "makes only 3"),
        ({"size": 20}, "less than or equal to 1"),
        ({"use": "all", "sweep": [0.001]}, "at most 100 fragments"),
    ],
)
def test_impossible_fragments_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        validated(FragmentSettings, given)


def test_many_blocks_are_sampled_from_the_first_on():
    assert FragmentSettings(sweep_blocks=4).swept_blocks(100) == [1, 26, 51, 76]
    assert FragmentSettings(sweep_blocks=4).swept_blocks(3) == [1, 2, 3]


@pytest.mark.parametrize(("folds", "differs"), [([3, 1, 1], True), ([1.3, 1.3, 1.3], False)])
def test_the_first_block_is_called_better_only_if_it_is(cohort, folds, differs):
    predictions = stacked(
        [
            table.assign(size=0.3, sub_dataset=name)
            for name, rows in sub_datasets(matrix(folds), 3, FragmentSettings())
            for table in predictions_on(rows, cohort, SPECS, [])
        ]
    )
    assert (first_block_advantage(predictions, cohort.scorer)["ci_low"].iloc[-1] > 0) == differs


def test_fragments_without_signal_score_well_only_under_the_leaky_protocol(cohort):
    leaky = [ValidationSettings(folds=3, repeats=1)]
    predictions = stacked(list(predictions_on(matrix([1] * 5), cohort, SPECS, leaky)))
    assert (predictions["protocol"] == GROUPED).sum() == SUBJECTS, "fragments are pooled by sample"
    auroc = cohort.scorer.by(predictions, "protocol").query("metric == 'auroc'").set_index("protocol")
    assert auroc["value"]["leaky, 3 folds"] > 0.9
    assert auroc["ci_low"][GROUPED] < 0.5 < auroc["ci_high"][GROUPED]


def test_an_empty_block_is_left_out_of_a_sweep_and_stops_an_analysis(cohort):
    rows = matrix([1])
    rows = replace(rows, totals=np.where(rows.samples == "s7", 0, rows.totals))
    assert not list(predictions_on(rows, cohort, SPECS, []))
    with pytest.raises(InputError, match="'s7' has too few reads to fill its fragments"):
        build_design(rows, SHEET, ANALYSIS, 1, whole=matrix([1]))


@pytest.mark.parametrize(
    ("values", "low", "reads"),
    [([0.6, 0.89, 0.9, 0.9], 0.7, 200), ([0.9, 0.7, 0.9, 0.9], 0.7, 300), ([0.6, 0.6, 0.6, 0.6], 0.4, None)],
)
def test_enough_depth_is_where_the_curve_stays_level(values, low, reads):
    enough = enough_depth(pd.DataFrame({"reads": [100, 200, 300, 400], "value": values, "ci_low": low}), 2)
    assert (None if enough is None else enough["reads"]) == reads
