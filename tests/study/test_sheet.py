import os

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloodmark.errors import InputError
from bloodmark.paths import file_name
from bloodmark.settings.columns import Columns
from bloodmark.study.sheet import check_sources, parse_sheet, read_sheet

CLEAN = "sample\tlabel\tage\n007\tMS\t31\n7\tMS\t40\n1e3\tcontrol\t52\nNA\tcontrol\t29\n"


def read(tmp_path, text, **columns):
    path = tmp_path / "samples.tsv"
    path.write_bytes(text.encode())
    return read_sheet(path, Columns(**columns))


def contents(sheet):
    return [
        (sample.id, sample.fields["label"], sample.fields[sheet.name_of("age")]) for sample in sheet.samples
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", ";"),
        CLEAN.replace("\t", ",") + ",,\n,,\n",
        CLEAN.replace("sample\tlabel\tage", "Sample \tLABEL\tAge"),
        "Our cohort, 2021\n\n" + CLEAN,
        CLEAN.replace("7\tMS\t40", "7\tms\t40"),
    ],
)
def test_ordinary_ways_of_saving_give_one_result(tmp_path, text):
    expected = [("007", "MS", "31"), ("7", "MS", "40"), ("1e3", "control", "52"), ("NA", "control", "29")]
    assert contents(read(tmp_path, text)) == expected


def test_xlsx(tmp_path):
    book = openpyxl.Workbook()
    for row in (["sample", "label", "age"], ["007", "MS", 31], [7, "control", 40]):
        book.active.append(row)
    book.save(tmp_path / "s.xlsx")
    assert contents(read_sheet(tmp_path / "s.xlsx", Columns())) == [
        ("007", "MS", "31"),
        ("7", "control", "40"),
    ]


def test_repeated_ids_are_lanes(tmp_path):
    (sample,) = read(tmp_path, "sample\treads\tlabel\tlane\nA\ta1.fq\tMS\t1\nA\ta2.fq\tMS\t2\n").samples
    assert sample.reads == (tmp_path / "a1.fq", tmp_path / "a2.fq")
    assert sample.fields["lane"] == "1;2"


def test_columns_can_be_named(tmp_path):
    sheet = read(tmp_path, "id\tDisease\tlabel\nA\tMS\ttube 4\n", sample="id", label="disease")
    assert sheet.samples[0].fields == {"sample": "A", "label": "MS", "sheet_label": "tube 4"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample\tlabel\nA\tMS\nA\tcontrol\n", "row 3: sample 'A' has the label 'MS' and also 'control'"),
        ("name\tlabel\nA\tMS\n", "no column 'sample'.*'name', 'label'"),
        ("sample\tlabel\n\tMS\n", "row 2 has no sample id"),
        ("sample\tlabel\tLabel\nA\tx\ty\n", "two columns called 'label'"),
        ("sample\tlabel\n", "lists no samples"),
        ("sample\tsplit\nA\tvalidation\n", "row 2: split is 'validation'"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("missing.fq", "row 3.*no file"),
        ("empty.fq", "row 3.*is empty"),
        ("link.fq", "already listed, for sample 'A'"),
    ],
)
def test_unusable_files_are_named(tmp_path, second, message):
    (tmp_path / "a.fq").write_text("@r\nACGT\n+\nIIII\n")
    (tmp_path / "empty.fq").touch()
    os.link(tmp_path / "a.fq", tmp_path / "link.fq")
    with pytest.raises(InputError, match=message):
        check_sources(read(tmp_path, f"sample\treads\nA\ta.fq\nB\t{second}\n"))


@given(
    st.lists(st.lists(st.sampled_from(["sample", "label", "run", "split", "", "A", "test", "x"]), min_size=1))
)
def test_any_grid_is_read_or_refused(tmp_path_factory, rows):
    try:
        sheet = parse_sheet(list(enumerate(rows, start=1)), tmp_path_factory.getbasetemp(), Columns())
    except InputError:
        return
    assert all(sample.id and sample.fields["sample"] == sample.id for sample in sheet.samples)


@given(st.lists(st.text(min_size=1), unique=True, min_size=2))
def test_file_names_are_distinct_and_stay_in_their_folder(ids):
    names = [file_name(name) for name in ids]
    assert len(set(names)) == len(ids)
    assert not any(name.startswith((".", "-")) or set(name) & set("/{}$ '\"%") for name in names)


def test_subjects_left_blank_by_merged_cells_are_refused_but_single_samples_need_none(tmp_path):
    with pytest.raises(InputError, match="row 3: sample 'a2' has no subject"):
        read(tmp_path, "sample,subject\na1,A\na2,\nb1,B\nb2,\n")
    assert len(read(tmp_path, "sample,subject\na1,A\na2,A\nb,\n").samples) == 3


SCORED = "sample;label;score;dose\n" + "".join(f"S{n};{n % 2};{n * n};{n},5\n" for n in range(1, 9))


@pytest.mark.parametrize(
    "foot",
    [
        "Total;;204;40",
        "TOTAL (n=8):",
        "Grand total;8 people",
        "Mean \N{PLUS-MINUS SIGN} SD;;25,5 (22,4)",
        "Median;;20,5",
        "Summe;4;204;40",
        "Moyenne;0,5;25,5;5,0\n\u00c9cart type;0,53;22,4;2,4",
    ],
)
def test_a_summary_row_is_refused_by_its_name_or_its_values(tmp_path, foot):
    with pytest.raises(InputError, match=r"row 10: .* seems to sum up the samples"):
        read(tmp_path, f"{SCORED}{foot}\n")


@pytest.mark.parametrize("last", ["Max;1;30;2", "total_1;;3", "S9;1;204;40", "S9;;25,5", "S9;0;25;4,5"])
def test_a_sample_that_resembles_a_summary_stays(tmp_path, last):
    assert len(read(tmp_path, f"{SCORED}{last}\n").samples) == 9


def test_a_sample_called_total_stays_if_it_has_reads_or_comes_first(tmp_path):
    assert read(tmp_path, "sample,reads\nsmall,a.fq\nTotal,b.fq\n").ids.tolist() == ["small", "Total"]
    assert read(tmp_path, "sample,label\nTotal,a\nsmall,b\n").ids.tolist() == ["Total", "small"]
