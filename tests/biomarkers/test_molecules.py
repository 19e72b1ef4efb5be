import pandas as pd

from bloodmark.biomarkers.molecules import adapter_matches, carriers, cluster

LET_7A, LET_7C = "TGAGGTAGTAGGTTGTATAGTT", "TGAGGTAGTAGGTTGTATGGTT"
MIR_16 = "TAGCAGCACGTAAATATTGGCG"
TRNA = "GCATTGGTGGTTCAGTGGTAGAATTCTCGCCTGCCACGCGGGAGGCCCGGG"
TRUSEQ = "TGGAATTCTCGGGTGCCAAGG"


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
