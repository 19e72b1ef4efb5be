import bz2
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import messages, read, saved

from bloodmark import matrices
from bloodmark.errors import InputError
from bloodmark.tables import blocks

IDS = ["007", "7", "1e3", "NA"]
VALUES = np.array([[1.5, 1200, 3], [2.25, nan, 4], [0.5, 30, 5], [7, 40, 6]], np.float32)
FRAME = pd.DataFrame(VALUES, pd.Index(IDS, name="sample"), ["CRP", "LDH", "KIT"])
TEXTS = {
    "rows": "sample\tCRP\tLDH\tKIT\n007\t1.5\t1200\t3\n7\t2.25\tNA\t4\n1e3\t0.5\t30\t5\nNA\t7\t40\t6\n",
    "columns": "name\t007\t7\t1e3\tNA\nCRP\t1.5\t2.25\t0.5\t7\nLDH\t1200\tNA\t30\t40\nKIT\t3\t4\t5\t6\n",
}


def each_row(change):
    return lambda text: "".join(
        "\t".join(change(line.split("\t"), number)) + "\n" for number, line in enumerate(text.splitlines())
    )


WAYS = {
    "as it is": str,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "commas and rows of them": lambda text: text.replace("\t", ",") + ",,,\n,,,\n",
    "decimal commas": lambda text: text.replace("\t", ";").replace(".", ",").replace("1200", "1.200"),
    "quoted decimal commas": lambda text: (
        each_row(lambda cells, _: [f'"{c}"' for c in cells])(text).replace(".", ",").replace("\t", ",")
    ),
    "thousands": lambda text: text.replace("1200", "1,200"),
    "sep line": lambda text: "sep=;\n" + text.replace("\t", ";"),
    "titles": lambda text: "Our results, 2021\nExported\t2021-03-01\n\n" + text,
    "padded title": lambda text: "Our results\t\t\t\n" + text,
    "empty rows and a footnote": lambda text: text.replace("\n", "\n\n") + "* measured twice\n",
    "spaces": each_row(lambda cells, _: [f" {cell} " for cell in cells]),
    "letter case": lambda text: text.replace("sample", "SAMPLE").replace("1e3", "1E3"),
    "last separator": lambda text: text.replace("\n", "\t\n"),
    "R's row names": lambda text: text.split("\t", 1)[1],
    "pandas' row numbers": each_row(lambda cells, row: [str(row - 1) if row else "", *cells]),
    "names last": each_row(lambda cells, _: [*cells[1:], cells[0]]),
    "remarks": each_row(lambda cells, row: [*cells, ["Remarks", "seen twice", "", "2021-03-01", ""][row]]),
    "units": lambda text: text.replace("\n", "\n" + "\tmg/L" * text.split("\n")[0].count("\t") + "\n", 1),
}


def assert_is_the_table(data):
    assert (list(data.samples), list(data.features)) == (IDS, list(FRAME))
    assert_array_equal(data.values, VALUES)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("layout", TEXTS)
def test_ordinary_ways_of_saving_give_one_result(tmp_path, layout, way):
    assert_is_the_table(read(saved(tmp_path, WAYS[way](TEXTS[layout])), "analytes", IDS))


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz", "zip"])
@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("frame", [FRAME, FRAME.T.rename_axis(None, axis=1)], ids=["rows", "columns"])
def test_every_format_compressed_or_not(tmp_path, frame, form, packing):
    path = tmp_path / f"table.{form}"
    getattr(frame, "to_excel" if form == "xlsx" else f"to_{form}")(path)
    packed = tmp_path / f"table.{form}.{packing}"
    if packing == "zip":
        with zipfile.ZipFile(packed, "w") as archive:
            archive.write(path, path.name)
    elif packing:
        packed.write_bytes({"gz": gzip, "bz2": bz2, "xz": lzma}[packing].compress(path.read_bytes()))
    assert_is_the_table(read(packed if packing else path, "analytes", IDS))


@pytest.mark.parametrize("layout", TEXTS)
def test_small_blocks_give_the_same(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(matrices, "CHUNK_CELLS", 1)
    text = WAYS["remarks"](TEXTS[layout]) + ("site\tN\tN\tS\tS\t\n" if layout == "columns" else "")
    data = read(saved(tmp_path, text), "analytes", IDS[::-1])
    assert_is_the_table(data.take([3, 2, 1, 0]))


def test_parquet_with_columns_of_text(tmp_path):
    FRAME.assign(CRP=["1,5", "2,25", "<1", "7"], site="north", LDH=[1200.125, nan, 30, 40]).to_parquet(
        tmp_path / "t"
    )
    data = read(tmp_path / "t", "analytes", IDS)
    assert_array_equal(data.values.T, [[1.5, 2.25, 0.5, 7], [1200.125, nan, 30, 40], [3, 4, 5, 6]])
    assert data.notes["below_limit"] == {"CRP": 1}


def test_a_workbook_with_a_cover_sheet_padded_ids_and_a_typed_limit(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("values")
    for row in (["sample", "CRP"], [7, 1.25], [8, "<0,5"], [9, 2.5]):
        sheet.append(row)
        sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert_array_equal(
        read(tmp_path / "t.xlsx", "analytes", ["007", "008", "009"]).values.T, [[1.25, 0.25, 2.5]]
    )
    with pytest.raises(InputError, match="no worksheet 'other', only 'Sheet', 'values'"):
        read(tmp_path / "t.xlsx", "analytes", ["007"], worksheet="other")


def test_limits_and_missing_values_are_read_and_counted(tmp_path):
    text = "sample\tCRP\tALT\nA\t<0.5\t> 100\nB\t<LOD\t-999\nC\tn/a\thaemolysed\nD\t≤2\t-Inf\n"
    data = read(saved(tmp_path, text), "analytes", "ABCD", missing=["-999", "Haemolysed", "-Inf"])
    assert_array_equal(data.values.T, [[0.25, 0, nan, 1], [100, nan, nan, nan]])
    assert (data.notes["below_limit"], data.notes["above_limit"]) == ({"CRP": 3}, {"ALT": 1})


def test_what_would_give_the_answer_away_is_no_feature(tmp_path):
    text = "Unnamed: 0,Patient ID,sample,CRP,Outcome,batch,score,sex\n0,11,A,5,1,1,9,F\n1,12,B,6,0,2,8,M\n2,13,C,7,0,2,8,M\n"
    data = read(saved(tmp_path, text), "analytes", "ABC", ignore="Score")
    assert list(data.features) == ["CRP"]
    assert "'Unnamed: 0', 'Patient ID', 'Outcome', 'batch', 'score'" in messages(data)
    assert "no number, and were left out: 'sex'" in messages(data)


def test_ids_match_as_tools_respell_them_and_the_rest_are_listed(tmp_path):
    text = "gene\tX12.A\t/data/p1.sorted.bam\tp2\tspare\ng\t1\t2\t3\t4\nTotal\t1\t2\t3\t4\n"
    data = read(saved(tmp_path, text), "counts", ["P2", "P1", "12-A"])
    assert_array_equal(data.values, [[3], [2], [1]])
    assert "1 columns not in the sheet, and so not used: 'spare'" in messages(data)
    assert "'X12.A as 12-A'" in messages(data)


def test_repeated_names_stay_apart_unless_they_are_copies(tmp_path):
    data = read(saved(tmp_path, "gene\tA\tB\ng\t1\t2\ng\t1\t2\ng\t3\t4\n"), "counts", "AB")
    assert list(data.features) == ["g", "g (2)"]
    assert_array_equal(data.values, [[1, 3], [2, 4]])


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        (
            "f\tA\tB\tC\ng\t1\t2\t3\nh\t1\tx2\t3\n",
            "counts",
            r"row 3 \('h'\), column 'B': 'x2' is not a number",
        ),
        (
            "sample\tu\tv\nA\t1\tlow\nB\t2\t3\nC\t1\t1\n",
            "analytes",
            r"row 2 \('A'\), column 'v': 'low' is not a",
        ),
        ("sample\tu\tv\nA\t1\t5 mg\nB\t2\t3 mg\nC\t1\t4 mg\n", "analytes", "column 'v': '5 mg' is not a"),
        ("sample\tA_1\tA_2\nA\tA*01\tA*02\nB\tA*01\tA*03\nC\tA*01\tA*02\n", "analytes", "'A.01' is not a"),
        ("f\tA\tB\tC\ng\t1\t-2\t3\n", "counts", "column 'B': '-2' is negative"),
        ("f\tA\tB\tC\ng\t1\t1e99\t3\n", "microarray", "column 'B': '1e99' is infinite or too large"),
        ("f\tA\tB\tC\ng\t1,234\t2\t3\n", "analytes", "'1,234' is ambiguous.*`tables.decimal`"),
        ("f;A;B;C\ng;1,5;2,5;3.5\n", "analytes", "'3.5' does not have this table's decimal mark, ','"),
        ("f\tA\tB\tc2\ng\t1\t2\t3\n", "counts", "1 of the sheet's 3 samples: 'C'.*not in the sheet: 'c2'"),
        ("f\tx\ty\ng\t1\t2\n", "counts", "none of the sheet's samples.*columns are 'x', 'y'.*rows are 'g'"),
        ("f\tA\tB\tC\tA\ng\t1\t2\t3\t4\n", "counts", "has sample 'A' twice"),
        ("f\tA\tB\tC\ng\t1\t2\t3\nh\t1\t2\t3\ni\t1\t2", "counts", "row 4 has 3 cells, but the header has 4"),
        ('f,A,B,C\n"g,1,2,3\nh,1,2,3\n', "counts", "row 2: a quote"),
        ("f\tA\tB\tC\ng\t1\t2\t3\n\t1\t2\t3\n", "counts", "row 3 has values but no name"),
        ("f\tA\tB\tC\ng\t1\t0\t3\n", "counts", "every value is missing or zero for 'B'"),
        ("f\tA\tB\tC\nA\t1\t2\t3\nB\t1\t2\t3\nC\t1\t2\t3\n", "counts", "`tables.orientation`"),
        ("f\tA\tB\tC\n", "counts", "holds no table"),
        ("", "counts", "holds no table"),
    ],
)
def test_mistakes_are_named(tmp_path, text, kind, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, text), kind, "ABC")


def test_a_word_in_the_only_sample_is_not_taken_for_a_remark(tmp_path):
    with pytest.raises(InputError, match="column 'v': 'low' is not a number"):
        read(saved(tmp_path, "sample\tu\tv\tw\nA\t1\tlow\t2\n"), "analytes", "A")


def test_settings_resolve_what_is_ambiguous(tmp_path):
    path = saved(tmp_path, "f\tA\tB\nA\t1,234\t2\nB\t3\t4\n")
    by_row = read(path, "analytes", "AB", orientation="samples_in_rows", decimal=".")
    assert_array_equal(by_row.values, [[1234, 2], [3, 4]])
    by_column = read(path, "analytes", "AB", orientation="samples_in_columns", decimal=",")
    assert_array_equal(by_column.values, np.float32([[1.234, 3], [2, 4]]))


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("t.txt", TEXTS["rows"].encode("utf-16"), "not UTF-8"),
        ("t.txt", TEXTS["rows"].replace("CRP", "µg").encode("cp1252"), "not UTF-8"),
        ("t.gz", gzip.compress(TEXTS["rows"].encode())[:-20], "damaged or cut short"),
        ("t.xls", b"\xd0\xcf\x11\xe0" + bytes(100), "old or password-protected"),
        ("t.xlsx", b"PK\x03\x04" + bytes(100), "not a readable xlsx"),
        ("t.parquet", b"PAR1" + bytes(100), "damaged Parquet"),
    ],
    ids=["utf-16", "cp1252", "gz", "xls", "xlsx", "parquet"],
)
def test_unreadable_files_are_named(tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, "analytes", IDS)


def test_tables_merge_on_common_features_and_analytes_on_all(tmp_path):
    one = saved(tmp_path, "f\tA\tB\ng\t1\t2\nh\t3\t4\n", "one.txt")
    other = saved(tmp_path, "sample\ti\th\nC\t5\t6\n", "other.txt")
    counts = read([one, other], "counts", "CAB")
    assert list(counts.features) == ["h"]
    assert_array_equal(counts.values, [[6], [3], [4]])
    assert_array_equal(counts.totals, [11, 4, 6])
    more = saved(tmp_path, "sample\ti\nA\t8\n", "more.txt")
    assert_array_equal(
        read([one, other, more], "analytes", "ABC").values, [[1, 3, 8], [2, 4, nan], [nan, 6, 5]]
    )
    with pytest.raises(InputError, match="no feature in common"):
        read([one, more], "microarray", "AB")
    with pytest.raises(InputError, match=r"Both .*one\.txt and .*again\.txt measure sample 'B'"):
        read([one, saved(tmp_path, "f\tB\ng\t9\n", "again.txt")], "analytes", "AB")
