"""Example files of the kinds that are easily misread, each against its right values."""

import numpy as np
import pandas as pd
import pytest
from table_files import read

from bloodmark.preprocess.allele_doses import AlleleDoses
from bloodmark.preprocess.microarray import on_linear_scale


@pytest.fixture
def example(data):
    def example(name, files, kind):
        folder = data.parent / "faults" / name
        sheet = pd.read_csv(next(folder.glob("samples.*")), sep="[,\t]", engine="python", dtype=str)
        return read(sorted(folder.glob(files)), kind, sheet["sample"])

    return example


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


def test_row_numbers_before_the_ids(example):
    numbered, plain = (example("row_numbers", name, "analytes") for name in ("table.csv", "plain.csv"))
    np.testing.assert_array_equal(numbered.values, plain.values)


def test_ratios_are_all_linear(example):
    assert on_linear_scale(example("array_ratio_scale", "series*", "microarray")).all()


def test_nd_is_below_the_limit(example):
    table = example("nd_cells", "table.csv", "analytes")
    assert table.notes["below_limit"] == {"troponin": 26} and (table.values[:, -1] == 0).sum() == 26


def test_cases_typed_at_one_field_set_the_resolution(example):
    doses = AlleleDoses()
    doses.fit_transform(example("hla_resolution", "table.csv", "genotypes"))
    assert set(doses.depths_.values()) == {1}
