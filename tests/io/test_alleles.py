import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloodmark.io.alleles import ascending, cut, parse_allele
from bloodmark.tables.genotypes.columns import group_columns


@pytest.mark.parametrize(
    ("locus", "spellings", "expected"),
    [
        (
            "A",
            "A*02:01|HLA-A*02:01|hla-a*02:01|02:01|*02:01|0201|201|201.0|A*0201|A0201|2:1|A_02_01",
            "A*02:01",
        ),
        ("A", "A* 02:01|A*02:01P|A*02:01L|02:01:00|02:01:01/02:01:02", "A*02:01"),
        ("A", "HLA-A*02|A2|HLA-A2|02|2|A*02:XX|A*02:ABCD|A*02:01/A*02:09|02:01/09|0200", "A*02"),
        ("A", "A*02:01:01G|020101|02011", "A*02:01:01"),
        ("A", "A*24:09N|2409N", "A*24:09N"),
        ("C", "Cw7|Cw*07|HLA-Cw07|C*07", "C*07"),
        ("DRB1", "DR15|DRB1*15|DRB*15|15", "DRB1*15"),
        ("DRB1", "DRB11501|DRB1 15:01|1501", "DRB1*15:01"),
        ("DPB1", "DPB1*104", "DPB1*104"),
        ("DPB1", "DPB1*104:01|104:01", "DPB1*104:01"),
        ("DRB345", "DRB4*01:03", "DRB345*DRB4*01:03"),
        ("KIR3DL1", "3DL1*00101", "KIR3DL1*001:01"),
        ("TAP1", "B|b", "TAP1*B"),
        ("A", "|NA|n/a|0|0000|00:00|A*00:00|-|****|Not typed|A*01:01/A*02:01", ""),
    ],
)
def test_spellings(locus, spellings, expected):
    assert {text: parse_allele(text, locus) for text in spellings.split("|")} == dict.fromkeys(
        spellings.split("|"), expected
    )


@pytest.mark.parametrize(
    "text",
    ["A*02:", "A*0x:01", "B*07:02", "B7", "A*02::01", "0.0840277", "banana", "1:2:3:4:5", "02-Jan", "00:01"],
)
def test_malformed_alleles_are_refused(text):
    with pytest.raises(ValueError, match="allele"):
        parse_allele(text, "A")


def test_cutting_keeps_null_alleles_apart():
    assert cut("A*01:01:01:02N", 2) == "A*01:01N"
    assert cut("A*01:01:01", 1) == "A*01"
    assert cut("A*01", 2) == "A*01"


def test_alleles_sort_by_number_with_untyped_last():
    assert sorted(["", "A*02:101", "A*11", "A*02:20"], key=ascending) == ["A*02:20", "A*02:101", "A*11", ""]


@settings(max_examples=300)
@given(
    locus=st.sampled_from(["A", "B", "C", "DRB1", "DQB1"]),
    first=st.integers(1, 99),
    finer=st.lists(st.integers(1, 150), max_size=3),
    null=st.booleans(),
    prefix=st.sampled_from(["{}*", "HLA-{}*", "hla-{}*", "{}* ", "*"]),
)
def test_a_valid_allele_is_read_as_it_is_and_reads_back_unchanged(locus, first, finer, null, prefix):
    fields = ":".join(f"{field:02}" for field in (first, *finer)) + "N" * (null and bool(finer))
    allele = f"{locus}*{fields}"
    assert parse_allele(prefix.format(locus) + fields, locus) == allele
    assert parse_allele(allele, locus) == allele


@given(st.text("AB*:/019 NX-_.", max_size=12))
def test_any_text_is_refused_or_reads_back_unchanged(text):
    try:
        allele = parse_allele(text, "A")
    except ValueError:
        return
    assert allele[2:].isalpha() or parse_allele(allele, "A") == allele


@pytest.mark.parametrize(
    "pair",
    ["{}_1,{}_2", "{}.a1,{}.a2", "HLA-{}1,HLA-{}2", "{},{}", "{},{}.1", "{} allele 1,{} allele 2", "{}(1),{}(2)",
     "{}_a,{}_b", "Allele1_{},Allele2_{}"],
)  # fmt: skip
def test_columns_pair_up_and_kir_genes_do_not(pair):
    headers = [h for locus in ("A", "DRB1", "DRB3") for h in pair.format(locus, locus).split(",")]
    groups = group_columns([*headers, "KIR2DL1", "2DL2", "X2DS1", "kir2dl5a", "KIR2DL5B"])
    assert {name: sorted(columns) for name, columns in groups.items()} == {
        "A": [0, 1], "DRB1": [2, 3], "DRB3": [4, 5],
        "KIR2DL1": [6], "KIR2DL2": [7], "KIR2DS1": [8], "KIR2DL5A": [9], "KIR2DL5B": [10],
    }  # fmt: skip
