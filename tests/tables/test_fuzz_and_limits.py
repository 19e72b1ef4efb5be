import gzip
import io
import resource
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import read, saved

from bloodmark.errors import InputError
from bloodmark.settings.columns import Columns
from bloodmark.study.sheet import read_sheet

KINDS = st.sampled_from(["counts", "microarray", "analytes"])
PIECES = st.sampled_from(
    [
        *'\t\t\t,;|"\n\n\r\\ #!.-+<>e%\0AB019',
        *(
            "sample",
            "NA",
            "inf",
            "1e999",
            "1,234",
            "²",
            "٣",
            "\ufeff",
            "\x1c",
            "sep=;",
            "[x]",
            "Total",
            "A.AVG_Signal",
        ),
        *("Detection Pval", "## COLDATA: A,B\n", "!series_matrix_table_begin\n", "!series_matrix_table_end"),
    ]
)
SEEDS = [
    "f\tA\tB\ng\t1\t2.5\nh\t<3\t4\n",
    'sample;u;v\nA;"1,5";2\nB;3;NA\n',
    "ID_REF\tA\tDetection Pval\tB\tDetection Pval\np\t90\t0\t80\t0.1\nq\t5\t0.5\t6\t1\n",
    "UID\tRead\tmiRNA\tVariant\tA\tB\nu\tAC\tm\tNA\t1\t2\nv\tAG\tm\tNA\t1\t2\n",
    "## COLDATA: A,B\np\t.\tisomiR\t1\t2\t0\t+\t.\tUID=u; Name=m; Expression=1,2\n",
    '!Sample_title\t"A"\t"B"\n!Sample_geo_accession\t"G"\t"H"\n!series_matrix_table_begin\n"ID_REF"\t"G"\t"H"\n"p"\t1\t2\n',
]
FRAME = pd.DataFrame({"sample": ["A", "B"], "u": [1.5, 2], "v": ["<1", "3"]})


def is_read(path, kind):
    """Any failure but a plain refusal is raised."""
    with suppress(InputError):
        read_sheet(path, Columns())
    try:
        data = read(path, kind, "AB")
    except InputError:
        return False
    assert data.values.shape == (2, len(set(data.features))) and not np.isinf(data.values).any()
    return True


def test_any_edit_of_a_table_is_read_or_refused(tmp_path):
    outcomes = Counter()

    @settings(max_examples=600)
    @given(
        st.sampled_from(SEEDS),
        st.lists(st.tuples(st.integers(0, 120), st.integers(0, 6), PIECES), max_size=6),
        KINDS,
    )
    def edit_and_read(seed, edits, kind):
        text = seed
        for start, length, piece in edits:
            start %= len(text) + 1
            text = text[:start] + piece + text[start + length :]
        outcomes[is_read(saved(tmp_path, text, "edited.txt"), kind)] += text != seed

    edit_and_read()
    assert outcomes[True] >= 30 and outcomes[False] >= 200


# Checksums cover nearly every byte of a small workbook or gzip file.
@pytest.mark.parametrize(("form", "least"), [("parquet", 10), ("xlsx", 1), ("gz", 0)])
def test_any_damage_to_a_binary_file_is_read_or_refused(tmp_path, form, least):
    buffer = io.BytesIO()
    writers = {"parquet": FRAME.to_parquet, "xlsx": FRAME.to_excel}
    writers.get(form, lambda stream: FRAME.to_csv(stream, compression="gzip"))(buffer)
    (tmp_path / "whole").write_bytes(buffer.getvalue())
    assert is_read(tmp_path / "whole", "analytes")
    random, survived = np.random.default_rng(0), 0
    for _ in range(100):
        contents = np.frombuffer(buffer.getvalue(), np.uint8).copy()
        contents[random.integers(len(contents), size=2)] = random.integers(256, size=2)
        (tmp_path / "damaged").write_bytes(contents)
        survived += is_read(tmp_path / "damaged", "analytes")
    assert least <= survived < 100


@given(
    st.lists(st.floats(-1e9, 1e9, width=32) | st.just(np.nan), min_size=3, max_size=3),
    st.sampled_from(["{!r}", "{:.10e}", " {:+.60f} "]),
    st.sampled_from(".,"),
)
def test_any_number_comes_back(tmp_path_factory, values, form, mark):
    cells = ["" if np.isnan(value) else form.format(value).replace(".", mark) for value in values]
    path = saved(
        tmp_path_factory.getbasetemp(), f"sample;u;v;w;x\nA;{';'.join(cells)};0{mark}5\n", "numbers.txt"
    )
    np.testing.assert_array_equal(read(path, "analytes", "A").values, np.float32([[*values, 0.5]]))


def repeated_gzip(path, header, body, times):
    """Members of a gzip file are read as one, so that gigabytes of text take a moment to write."""
    path.write_bytes(gzip.compress(header.encode()) + gzip.compress(body.encode()) * times)


def too_many_values(path):
    header = "f\t" + "\t".join(f"s{n}" for n in range(5000)) + "\n"
    repeated_gzip(path, header, ("g" + "\t1" * 5000 + "\n") * 100, 1100)


def too_long_a_line(path):
    repeated_gzip(path, "f\ts0\n", "1" * 2**20, 4000)


def too_many_rows(path):
    with pq.ParquetWriter(path, pa.schema({"f": pa.null(), "s0": pa.null()})) as writer:
        writer.write_table(pa.table({"f": pa.nulls(3_000_000), "s0": pa.nulls(3_000_000)}))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("write", "message"),
    [
        (too_many_values, "over 500,000,000 values, which is the limit"),
        (too_long_a_line, "line of over 20,000,000 characters"),
        (too_many_rows, "over 2,000,000 rows"),
    ],
)
def test_a_table_past_a_limit_is_refused_within_a_gigabyte(tmp_path, write, message):
    write(tmp_path / "table")
    script = (
        "from pathlib import Path\n"
        "from bloodmark.settings.tables import TableSettings\n"
        "from bloodmark.tables.numeric_table import TableRules, read_numeric_table\n"
        "samples = [f's{n}' for n in range(5000)]\n"
        "read_numeric_table(Path('table'), 'counts', samples, TableSettings(), TableRules(counts=True))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        # Arrow's own allocators, and each thread of BLAS, reserve memory that they never use.
        env={"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    last = result.stderr.splitlines()[-1]
    assert last.startswith("bloodmark.errors.InputError") and message in last


def test_a_matrix_given_as_the_sheet_is_refused_before_its_end(tmp_path):
    too_many_values(tmp_path / "table")
    with pytest.raises(InputError, match="over the limit for a sheet"):
        read_sheet(tmp_path / "table", Columns())
