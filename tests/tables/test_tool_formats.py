"""Real files of each tool, against pandas told their layout."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_files import messages, read, saved

from bloodmark.errors import InputError


@pytest.fixture
def formats(data):
    return data / "formats/tables"


def assert_holds(data, expected):
    """`expected` has a row for each feature."""
    assert list(data.features) == list(map(str, expected.index))
    assert_array_equal(data.values, expected.to_numpy(np.float32).T)


def test_featurecounts_by_the_names_of_its_bam_files(formats):
    path = formats / "featureCounts_v1.6.4.txt.gz"
    data = read(path, "counts", [f"{tissue}_{n}" for tissue in ("HBR", "UHR") for n in (1, 2, 3)])
    assert_holds(data, pd.read_csv(path, sep="\t", skiprows=1, index_col=0).iloc[:, 5:])


def test_mirge3(formats):
    path = formats / "mirge3_miR.Counts.csv.gz"
    expected = pd.read_csv(path, index_col=0)
    assert_holds(read(path, "counts", expected.columns), expected)


def test_older_mirge_loses_its_row_of_totals(formats):
    path = formats / "mirge_v1or2_miR.Counts.csv.gz"
    expected = pd.read_csv(path, index_col=0, skipinitialspace=True).drop("miRNAtotal")
    assert_holds(read(path, "counts", expected.columns.str.removesuffix(".fq")), expected)


def test_mirdeep2_counts_a_mirna_once_for_all_its_precursors(formats):
    path = formats / "mirdeep2_miRNAs_expressed_all_samples.csv.gz"
    expected = pd.read_csv(path, sep="\t").groupby("#miRNA", sort=False)[["seq"]].max()
    assert_holds(read(path, "counts", ["seq"]), expected)


def test_mirtop_counts_by_mirna_or_by_isomir(formats):
    path = formats / "mirtop_counts.tsv.gz"
    table = pd.read_csv(path, sep="\t")
    for settings, key in (({}, "miRNA"), ({"id_column": "UID"}, "UID")):
        expected = table.groupby(key, sort=False)[["let7a-5p"]].sum()
        assert_holds(read(path, "counts", ["let7a-5p"], **settings), expected)


def test_mirtop_gff(formats):
    two = read(formats / "mirtop_2samples.gff.gz", "counts", ["sample2", "samples1"])
    assert (list(two.features), two.values.tolist()) == (["hsa-let-7a-5p"], [[35], [70]])
    path = formats / "mirtop_example.gff.gz"
    reads = set(
        re.findall(r"UID (\S+);.*Name (\S+);.*Expression (\d+)", gzip.decompress(path.read_bytes()).decode())
    )
    expected = pd.DataFrame(reads).astype({2: int}).groupby(1)[2].sum()
    data = read(path, "counts", ["SRR333680_1"])
    assert dict(zip(data.features, data.values[0], strict=True)) == expected.to_dict()


def test_beadstudio_pairs_each_signal_with_its_p_values(formats):
    path = formats / "illumina_beadstudio_control_probes.txt.gz"
    table = pd.read_csv(path, sep="\t", index_col="ProbeID")
    table = table[~table.index.duplicated()]  # a control probe may be listed under two purposes
    signals = table.filter(like="AVG_Signal")
    data = read(path, "microarray", signals.columns.str.removesuffix(".AVG_Signal"))
    assert_holds(data, signals)
    assert_array_equal(data.detection, table.filter(like="Detection").to_numpy(np.float32).T)


@pytest.mark.parametrize(
    "text",
    [
        "ID_REF\tA\tDetection Pval\tB\tDetection Pval\np\t90\t0\t80\t0.01\nq\t5\t0.5\t6\t0.75\n",
        "[Header]\nNormalization = none\n[Sample Probe Profile]\n"
        "PROBE_ID\tSYMBOL\tAVG_Signal-A\tNARRAYS-A\tDetection-A\tAVG_Signal-B\tNARRAYS-B\tDetection-B\n"
        "p\tTP53\t90\t1\t1\t80\t1\t0.99\nq\t\t5\t1\t0.5\t6\t1\t0.25\n[Control Probe Profile]\nTargetID\tx\nbiotin\t1\n",
    ],
    ids=["GEO's layout", "sections and 1 - p"],
)
def test_other_illumina_layouts(tmp_path, text):
    data = read(saved(tmp_path, text), "microarray", "BA")
    assert (list(data.features), data.values.tolist()) == (["p", "q"], [[80, 6], [90, 5]])
    assert_array_equal(data.detection, np.float32([[0.01, 0.75], [0, 0.5]]))


def test_a_word_among_p_values_is_named(tmp_path):
    with pytest.raises(InputError, match=r"row 2 .*column 'Detection Pval': 'P' is not a number"):
        read(saved(tmp_path, "ID_REF\tA\tDetection Pval\np\t90\tP\n"), "microarray", "A")


def test_series_matrices_merge_into_the_joined_table(data):
    folder = data / "tables/array_ra_synovium_2studies"
    expected = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0)
    merged = read(sorted(folder.glob("GSE*")), "microarray", expected.columns)
    assert list(merged.features) == list(expected.index)
    np.testing.assert_allclose(merged.values, expected.T, rtol=1e-5)
    assert "merged on the 22,283 features" in messages(merged)


def test_a_series_matrix_answers_to_its_titles(tmp_path):
    text = (
        '!Series_title\t"x"\n!Sample_title\t"MS 1"\t"HC 1"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"p"\t1.5\tnull\n"q"\t3\t4\n!series_matrix_table_end\n'
    )
    assert_array_equal(
        read(saved(tmp_path, text), "microarray", ["HC 1", "MS 1"]).values, [[np.nan, 4], [1.5, 3]]
    )


def test_a_series_matrix_without_values_says_where_they_are(formats):
    with pytest.raises(InputError, match=r"with no values.*supplementary table"):
        read(formats / "GSE159035_series_matrix_metadata_only.txt.gz", "counts", ["GSM4818188"])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("mirna_ms_fingolimod", "counts"),
        ("mirna_ibd_germany", "counts"),
        ("mirna_als_gse168714", "counts"),
        ("array_golub_split", "microarray"),
        ("analytes_covid_wuhan", "analytes"),
        ("repeated_parkinson_voice", "analytes"),
    ],
)
def test_real_cohorts(data, name, kind):
    path = data / "tables" / name / "matrix.tsv.gz"
    expected = pd.read_csv(path, sep="\t", index_col=0)
    if name == "analytes_covid_wuhan":  # no count of platelets is negative
        expected["Platelet count"] = expected["Platelet count"].replace(-1, np.nan)
    expected = expected.T if kind == "analytes" else expected
    assert_holds(read(path, kind, expected.columns), expected.rename(index=str.strip))
