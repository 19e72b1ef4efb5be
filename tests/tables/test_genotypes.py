import numpy as np
import pandas as pd
import pytest

from bloodmark.errors import InputError
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.tables.genotypes.reading import read_genotypes

EXPECTED = [["A*02:01", "A*11:01", "1"], ["A*01:01", "", "0"], ["", "", "1"]]


@pytest.fixture
def read(tmp_path):
    def read(*texts, samples=("007", "7", "NA"), **settings):
        paths = [tmp_path / f"table{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return read_genotypes(paths, list(samples), GenotypeSettings(**settings))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,A_1,A_2,KIR2DL1\n007,A*02:01,A*11:01,1\n7,A*01:01,,0\nNA,,,1\n",
        "id,2DL1,HLA-A2,HLA-A1\nNA,+,0,0\n7,-,0101,0000\n007,+,0201,1101\nextra,+,0101,0101\n",
        "\ufeffTyping, 2024\r\n\r\nid;A;A;KIR2DL1\r\n007;11:01:01G;02:01:05;yes\r\n7;NA;01:01;no\r\nNA;-;-;2\r\n",
        "id,A,A.1,KIR2DL1,label,age\n007,1101.0,201.0,1.0,1,30\n7,101.0,,0.0,0,41\nNA,,,1.0,1,52\n",
        "id\tHLA-A\tKIR2DL1\n007\tHLA-A*11:01+HLA-A*02:01\tTRUE\n7\t01:01/-\tFALSE\nNA\tNA\tTRUE\n",
        "id;A_1;A_2;KIR2DL1\n007;1101;201;1,00\n7;101;;0,00\nNA;;;1E+00\n",
        "locus,007,7,NA\nA.a1,A*11:01,A*01:01,\nA.a2,A*02:01,,\nKIR2DL1,pos,neg,pos\n",
    ],
)
def test_tables_as_people_write_them(read, text):
    data = read(text)
    assert data.features.tolist() == ["A_1", "A_2", "KIR2DL1"]
    assert data.samples.tolist() == ["007", "7", "NA"]
    assert data.values.tolist() == EXPECTED


def test_tables_join_by_locus_and_by_person(read):
    cases, controls = "id,A_1,A_2\n007,0201,1101\n", "id,A1,A2\n7,0101,\nNA,,\n"
    assert read(cases, controls, "id,KIR2DL1\n7,0\n007,1\nNA,1\n").values.tolist() == EXPECTED
    with pytest.raises(InputError, match="'007' differently at A"):
        read(cases, controls, "id,A_1,A_2\n007,0201,0301\n")


def test_settings(read):
    text = "id,A_1,A_2,DP_1,DP_2\n007,02:01,,2012,20011\n7,02:05,11:01,401,0\n"
    data = read(text, samples=["007", "7"], resolution=1, single_allele="homozygous", codes=["DP"])
    assert data.values.tolist() == [
        ["A*02", "A*02", "DP*2012", "DP*20011"],
        ["A*02", "A*11", "DP*401", "DP*401"],
    ]
    assert read(text, samples=["007", "7"], loci=["HLA-A"]).features.tolist() == ["A_1", "A_2"]


def test_assumptions_are_reported(read):
    text = "id,A_1,A_2,DP_1,DP_2,sex\n007,02:01,11,2012,20011,F\n7,02,11,401,0,M\n"
    messages = " ".join(read(text, samples=["007", "7"]).notes["messages"])
    assert "A is typed at several resolutions" in messages
    assert "DP mixes numbers" in messages
    assert "'sex'" in messages


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ("id,A_1,A_2\n007,01,02\n7,01,A*0x:01\n", {}, r"row 3, column 'A_2'.*'A\*0x:01' is not an allele"),
        ("id,A_1,A_2\n007,B*07,02\n7,01,02\n", {}, "row 2, column 'A_1'.*allele of B, not of A"),
        ("id,A_1,A_2\n007,01,02\n7,01,ab\n", {}, "row 3, column 'A_2'.*'ab' is not an allele"),
        ("id,KIR2DL1,KIR2DL2\n007,1,0\n7,maybe,1\n", {}, "row 3, column 'KIR2DL1'.*1 or 0"),
        ("id,A_1,B_1,B_2\n007,01,07,08\n7,01,07,08\n", {}, "'A_1' holds one allele"),
        ("id,A,B\n007,01,07\n7,01,07\n", {}, "not two alleles"),
        ("id,A,A,A\n007,01,07,08\n7,01,07,08\n", {}, "all seem to be of locus A"),
        ("id,age,sex\n007,30,F\n7,40,M\n", {}, "no column holds alleles"),
        ("id,A_1,A_2\n007,01,02\n8,01,02\n", {}, "no genotypes for '7'"),
        ("id,A_1,A_2\n007,01,02\n7,NA,NA\n", {}, "nothing is typed for '7'"),
        ("id,A_1,A_2\n007,01,02\n7,01,02\n", {"loci": ["A", "DRB1"]}, "'DRB1' that is not here"),
        ("id,A_1,A_2\n007,01,02\n7,01,02\n", {"haplotypes": {"h": ["B*07"]}}, "of no locus"),
        ("id,A_1,A_2\n007,01,02\n7,01,02\n", {"haplotypes": {"h": ["A*01:01:01"]}}, "finer than"),
    ],
)
def test_bad_tables_are_explained(read, rows, settings, message):
    with pytest.raises(InputError, match=message):
        read(rows, samples=["007", "7"], **settings)


@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("hla_measles_response", (220, 22), ["A*11", "A*24", "B*61", "B*62"]),
        ("hla_kir_simulated", (1000, 34), ["A*11:88", "A*24:50", "B*07:02", "B*51:01"]),
    ],
)
def test_public_tables_read_the_same_with_each_persons_alleles_swapped(data, tmp_path, name, shape, first):
    path = data / "tables" / name / "matrix.tsv.gz"
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    samples = table["sample"].tolist()
    genotypes = read_genotypes([path], samples, GenotypeSettings())
    assert genotypes.values.shape == shape
    assert genotypes.values[0, :4].tolist() == first
    rng = np.random.default_rng(0)
    for column in table.filter(regex=r"(_|\.a)1$"):
        swapped, pair = rng.random(len(table)) < 0.5, [column, column[:-1] + "2"]
        table.loc[swapped, pair] = table.loc[swapped, pair[::-1]].to_numpy()
    table.to_csv(tmp_path / "swapped.csv", index=False)
    assert (
        read_genotypes([tmp_path / "swapped.csv"], samples, GenotypeSettings()).values == genotypes.values
    ).all()
