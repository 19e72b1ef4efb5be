import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloodmark.biomarkers.molecules import adapter_matches, carriers, cluster
from bloodmark.biomarkers.naming import name_sequences
from bloodmark.biomarkers.reference import read_reference

LET_7A, LET_7C = "TGAGGTAGTAGGTTGTATAGTT", "TGAGGTAGTAGGTTGTATGGTT"
MIR_16 = "TAGCAGCACGTAAATATTGGCG"
TRNA = "GCATTGGTGGTTCAGTGGTAGAATTCTCGCCTGCCACGCGGGAGGCCCGGG"
TRUSEQ = "TGGAATTCTCGGGTGCCAAGG"
REFERENCE = [
    ("mmu-let-7a-5p", LET_7A),
    ("hsa-let-7a-5p", LET_7A),
    ("hsa-let-7c-5p", LET_7C),
    ("hsa-miR-16-5p", MIR_16),
    ("twin", MIR_16),
    ("tRNA-Gly", TRNA),
]


@pytest.mark.parametrize(
    ("sequence", "expected"),
    [
        (LET_7A, ["hsa-let-7a-5p", "exact", "", ""]),
        (LET_7C, ["hsa-let-7c-5p", "exact", "", ""]),
        (LET_7A[1:-1], ["hsa-let-7a-5p", "isomiR", "5' -1, 3' -1", ""]),
        ("C" + MIR_16 + "AA", ["hsa-miR-16-5p", "isomiR", "5' +1, 3' +2", "twin"]),
        (MIR_16[:5] + "T" + MIR_16[6:], ["hsa-miR-16-5p", "isomiR", "1 substituted", "twin"]),
        (TRNA[4:34], ["tRNA-Gly", "fragment", "bases 5 to 34", ""]),
    ],
)
def test_a_sequence_is_named_with_its_variant(sequence, expected):
    assert name_sequences([sequence], REFERENCE, "hsa").to_numpy().tolist() == [expected]


def test_strangers_stay_unnamed():
    two_substitutions = MIR_16[:5] + "TT" + MIR_16[7:]
    assert name_sequences([two_substitutions, MIR_16[:15], "ACGT" * 6, "A"], REFERENCE, "hsa").empty


def test_mirgenedb_s_names_show_their_species():
    let_7 = "TGAGGTAGTAGGTTGTATAGTT"
    reference = [("Aca-Let-7-P1d_5p", let_7), ("Hsa-Let-7-P1_5p", let_7)]
    assert name_sequences([let_7], reference, "hsa")["name"].tolist() == ["Hsa-Let-7-P1_5p"]


def test_the_species_decides_between_equals():
    assert name_sequences([LET_7A], REFERENCE, "mmu")["name"].tolist() == ["mmu-let-7a-5p"]


@given(
    place=st.integers(0, 21), base=st.sampled_from("ACGTN"), start=st.integers(0, 2), end=st.integers(20, 22)
)
def test_no_single_substitution_loses_the_name(place, base, start, end):
    read = (MIR_16[:place] + base + MIR_16[place + 1 :])[start:end]
    assert name_sequences([read], REFERENCE, "hsa")["name"].tolist() == ["hsa-miR-16-5p"]


def test_real_reads_get_the_names_that_miraligner_gave_them(data):
    reads = pd.read_csv(data / "reads/parkinson_collapsed/pc1.tsv.gz", sep="\t")
    reads.columns = ["sequence", "count", "theirs"]
    reference = read_reference(data / "reference/mirbase/hsa_mature.fa")
    reads = reads.join(name_sequences(reads["sequence"].tolist(), reference, "hsa"))
    # Its release of miRBase is older, and lacks some of the arms' suffixes.
    ours, theirs = (
        reads[column].str.replace(r"(-\d)?-[35]p$", "", regex=True) for column in ("name", "theirs")
    )
    assert reads["count"][ours == theirs].sum() > 0.95 * reads["count"].sum()


def test_variants_join_the_commoner_sequence():
    misread = MIR_16[:11] + "C" + MIR_16[12:]
    sequences = [MIR_16, LET_7A, MIR_16[2:], LET_7A + "AA", misread, TRNA]
    assert cluster(sequences) == [MIR_16, LET_7A, MIR_16, LET_7A, MIR_16, TRNA]


def test_a_shared_kmer_is_divided_by_abundance():
    sequences = pd.DataFrame(
        {"feature": [LET_7A, LET_7A[:-1], LET_7C], "molecule": ["a", "a", "c"], "mean_cpm": [60, 15, 25]}
    )
    shares = carriers([LET_7A[:9], LET_7C[-9:], "CCCCCCCCC"], sequences, 9).toarray()
    assert shares.round(6).tolist() == [[0.75, 0.75, 0.25], [0, 0, 1], [0, 0, 0]]


def test_adapters_are_flagged_whole_cut_short_and_as_kmers():
    flagged = [TRUSEQ, MIR_16 + TRUSEQ[:8], "AA" + TRUSEQ[5:17] + "TT", TRUSEQ[3:12], "CCTTGGCACCCGAGAATTCCA"]
    assert set(adapter_matches(flagged)) == {TRUSEQ}
    assert set(adapter_matches([MIR_16, LET_7A, MIR_16 + TRUSEQ[:5], TRUSEQ[:5], ""])) == {""}
