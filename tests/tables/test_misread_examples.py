"""Example files of the kinds that are easily misread, each against its right values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from in_process import split, validate
from table_files import read, saved

from bloodmark.audit.audit import Audit
from bloodmark.audit.checks import restated_label
from bloodmark.display.section import Section
from bloodmark.preprocess.allele_doses import AlleleDoses
from bloodmark.preprocess.microarray import on_linear_scale
from bloodmark.report.performance import inferences


@pytest.fixture
def example(data):
    def example(name, files, kind):
        folder = data.parent / "faults" / name
        sheet = pd.read_csv(next(folder.glob("samples.*")), sep="[,\t]", engine="python", dtype=str)
        return replace(read(sorted(folder.glob(files)), kind, sheet["sample"]), sheet=sheet)

    return example


@pytest.fixture
def cross_validated(tmp_path):
    return lambda table, **settings: validate(
        table, tmp_path, ["auto"], validation={"repeats": 1}, **settings
    )


@pytest.mark.parametrize(
    ("name", "files", "kind", "shape", "feature", "first"),
    [
        ("logged_as_counts", "log2rpm.tsv", "counts", (20, 120), "hsa-miR-486-5p", 2**17.031 - 1),
        ("olink_wide", "npx*", "analytes", (20, 20), "IL6", 6.294),
        ("olink_long", "npx*", "analytes", (20, 20), "IL6", 6.294),
        ("nanostring_code_class", "raw.csv", "counts", (20, 60), "hsa-miR-486-5p", 11765),
        ("somascan_adat", "*.adat", "analytes", (9, 100), "10000-28", 476.5),
        ("htseq_no_header", "P*", "counts", (3, 120), "hsa-miR-486-5p", 11765),
        ("tcga_three_columns", "mirna.csv", "counts", (20, 120), "hsa-miR-486-5p", 11765),
        ("outcome_in_table", "running_number.csv", "analytes", (60, 10), "CRP", 6.15),
    ],
)
def test_shape_and_a_value(example, name, files, kind, shape, feature, first):
    table = example(name, files, kind)
    assert table.values.shape == shape
    assert table.values[0, table.features.tolist().index(feature)].item() == pytest.approx(first, rel=1e-5)


def test_alleles_parted_by_spaces_with_no_header(example):
    table = example("pyhla_space_separated", "types.txt", "genotypes")
    assert table.values.shape == (20, 6)
    assert table.values[0, 2:4].tolist() == ["B*15:02", "B*44:02"]


def test_row_numbers_before_the_ids(example, cross_validated):
    numbered, plain = (example("row_numbers", name, "analytes") for name in ("table.csv", "plain.csv"))
    np.testing.assert_array_equal(numbered.values, plain.values)
    assert cross_validated(numbered).scores()["auroc"] == pytest.approx(1, abs=0.005)


def test_ratios_are_all_linear(example, cross_validated):
    table = example("array_ratio_scale", "series*", "microarray")
    assert on_linear_scale(table).all()
    assert cross_validated(table, preprocess={"quantile": False}).scores()["auroc"] == pytest.approx(
        1, abs=0.005
    )


def test_nd_is_below_the_limit(example, cross_validated, data, tmp_path):
    table = example("nd_cells", "table.csv", "analytes")
    assert table.notes["below_limit"] == {"troponin": 26} and (table.values[:, -1] == 0).sum() == 26
    spelt_out = (data.parent / "faults/nd_cells/table.csv").read_text().replace("ND", "not detected")
    np.testing.assert_array_equal(
        table.values, read(saved(tmp_path, spelt_out), "analytes", table.samples).values
    )
    assert cross_validated(table).scores()["auroc"] == pytest.approx(0.92, abs=0.03)


def test_cases_typed_at_one_field_set_the_resolution(example):
    table, doses = example("hla_resolution", "table.csv", "genotypes"), AlleleDoses()
    found = doses.fit_transform(table)
    assert set(doses.depths_.values()) == {1}
    # With only 20 cases a null AUROC strays too far to tell, so this shows that no model can see the typing.
    all_coarse = replace(table, values=np.char.partition(table.values.astype(str), ":")[..., 0])
    np.testing.assert_array_equal(found, AlleleDoses().fit_transform(all_coarse))


def test_an_outcome_among_the_features_is_invalid(example, tmp_path):
    audit = Audit(**split(example("outcome_in_table", "status.csv", "analytes"), tmp_path))
    with Section(tmp_path, "audit") as part:
        [(level, message)] = restated_label.check(audit, part)
    assert level == "invalid" and "'disease_status'" in message


def test_sensitivity_refers_to_the_cases_though_controls_are_rarer(example, cross_validated):
    run = cross_validated(example("controls_positive", "counts.tsv", "counts"))
    calls, scores = run.folds[0].predictions, run.scores()
    right = (calls["predicted"] == calls["label"]).groupby(calls["label"]).mean()
    assert right["MS"] != right["healthy_control"]
    assert (scores["sensitivity"], scores["specificity"]) == pytest.approx(
        (right["MS"], right["healthy_control"])
    )


def test_a_positive_class_that_no_name_hints_at_is_announced(example, tmp_path):
    table = example("controls_positive", "counts.tsv", "counts")
    unnamed = replace(table, sheet=table.sheet.replace({"MS": "north", "healthy_control": "south"}))
    audit = Audit(**split(unnamed, tmp_path))
    [said] = inferences(audit.cohort, audit.analysis)
    assert "refers to 'south', because neither name marks the controls" in said and "main.positive" in said
