"""Which molecule an insert is counted under, and how its variant is told."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import write_reference
from bloodmark.biomarkers.naming import name_sequences
from bloodmark.errors import InputError
from bloodmark.paths import SMALL_RNAS
from bloodmark.small_rnas.matching import Matcher
from bloodmark.small_rnas.reference import Rna, assemble, guess_biotype, load_reference, save_reference

pytestmark = pytest.mark.xdist_group("matching")
LET_7A, LET_7C = "TGAGGTAGTAGGTTGTATAGTT", "TGAGGTAGTAGGTTGTATGGTT"
MIR_21 = "TAGCTTATCAGACTGATGTTGA"  # in its hairpin, between CGGG and CTGT
GLY_HALF = "GCATTGGTGGTTCAGTGGTAGAATTCTCGCC"
NOVEL = "GACCTTCGATCCGGAATCGTAC"


@pytest.fixture(scope="module")
def shipped():
    return Matcher(assemble()[0])


def names(sequences, matcher):
    return matcher.names[matcher.match_sequences(sequences).molecules].tolist()


def fasta(path, records):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
    return path


def test_the_shipped_reference_is_what_the_script_writes(data):
    assert SMALL_RNAS.read_text() == write_reference.reference_text(data / "reference/small_rna")
    assert SMALL_RNAS.stat().st_size < 1e6


@pytest.mark.parametrize(
    ("sequence", "expected"),
    [
        (LET_7A, ["hsa-let-7a-5p", "exact", "", ""]),
        (LET_7C, ["hsa-let-7c-5p", "exact", "", ""]),
        (LET_7A[:18], ["hsa-let-7a-5p", "isomiR", "3' -4", "hsa-let-7c-5p"]),
        ("G" + MIR_21 + "CT", ["hsa-miR-21-5p", "isomiR", "5' +1, 3' +2", ""]),
        (MIR_21[1:] + "CAA", ["hsa-miR-21-5p", "isomiR", "5' -1, 3' +1, added AA", ""]),
        (MIR_21[:6] + "G" + MIR_21[7:], ["hsa-miR-21-5p", "isomiR", "A7G", ""]),
        ("ACAGTAGTCTGCACATTGGTTA", ["hsa-miR-199a-3p", "exact", "", "hsa-miR-199b-3p"]),
        ("TCACCGGGTGTAAATCAGCTTG", ["cel-miR-39-3p", "exact", "", ""]),
        (GLY_HALF, ["tRNA-Gly-GCC:5p", "fragment", "bases 1 to 31", "tRNA-Gly-CCC"]),
        ("TCGATTCCCGGCCAATGCACCA", ["tRNA-Gly-GCC:3p", "fragment", "bases 53 to 74", ""]),
        # Across the splice junction.
        ("AGCGGAGGACTGTAGATCCTTAGGTCG", ["tRNA-Tyr-GTA:internal", "fragment", "bases 23 to 49", ""]),
        # One substitution from miR-1260a, and a tRNA's end as it stands.
        ("ATCCCACCGCTGCCACCA", ["tRNA-Leu-AAG:3p", "fragment", "bases 68 to 85", "tRNA-Leu-TAG"]),
        ("GGCTGGTCCGATGGTAGTGGGTTATCAGAACT", ["RNY4:5p", "fragment", "bases 1 to 32", ""]),
        ("CTGTTGAATCTCATGGCAAC", ["hsa-mir-21:internal", "fragment", "bases 30 to 49", ""]),
    ],
)
def test_an_insert_is_named_with_its_variant(shipped, sequence, expected):
    named = name_sequences([sequence], shipped)
    assert named[["name", "type", "variant", "also_matches"]].to_numpy().tolist() == [expected]


def test_strangers_stay_unassigned(shipped):
    twice_misread, misread_and_tailed = MIR_21[:5] + "GG" + MIR_21[7:], "C" + MIR_21[1:] + "AA"
    strangers = [
        twice_misread,
        misread_and_tailed,
        MIR_21[:15],
        MIR_21 + "AAAA",
        NOVEL,
        "N" * 22,
        "A",
        "",
        GLY_HALF * 9,
    ]
    assert set(names(strangers, shipped)) == {"unassigned"}


def test_random_inserts_are_seldom_named(shipped):
    rng = np.random.default_rng(0)
    inserts = [
        "".join(row[: 16 + n % 20]) for n, row in enumerate(rng.choice(list("ACGT"), (20_000, 36)).tolist())
    ]
    assert names(inserts, shipped).count("unassigned") >= 19_980


@given(
    place=st.integers(0, 21), base=st.sampled_from("ACGTN"), start=st.integers(0, 2), end=st.integers(21, 22)
)
def test_no_single_substitution_loses_the_name(shipped, place, base, start, end):
    read = (MIR_21[:place] + base + MIR_21[place + 1 :])[start:end]
    assert names([read], shipped) == ["hsa-miR-21-5p"]


def test_fragments_are_found_as_a_plain_search_finds_them():
    rng = np.random.default_rng(1)
    genes = ["".join(rng.choice(list("ACGT"), 200)) for _ in range(5)]
    inserts, expected = [], []
    for _ in range(2000):
        gene, length, changes = rng.integers(5), rng.integers(16, 150), rng.integers(3)
        start = rng.integers(201 - length)
        bases = list(genes[gene][start : start + length])
        for place in rng.choice(length - 3, changes, replace=False):
            bases[place] = "CGTA"["ACGT".index(bases[place])]
        inserts.append("".join(bases))
        expected.append((gene, start) if changes <= (length >= 20) else (-1, -1))
    found = Matcher([Rna(f"g{n}", "other", gene) for n, gene in enumerate(genes)]).match_sequences(inserts)
    assert list(zip(found.entries, found.starts, strict=True)) == expected


def test_real_reads_get_the_mirna_that_miraligner_gave_them(shipped, data):
    files = (data / "reads/parkinson_collapsed").glob("*.tsv.gz")
    reads = (
        pd.concat(pd.read_csv(path, sep="\t") for path in files)
        .groupby(["sequence", "mirna"])
        .sum()
        .reset_index()
    )
    same = reads["mirna"] == names(reads["sequence"].tolist(), shipped)
    assert reads["count"][same].sum() >= 0.98 * reads["count"].sum()


def test_a_few_sequences_extend_the_reference_and_win_ties(tmp_path):
    own = fasta(tmp_path / "own.fa", [("novel1", NOVEL), ("my-let-7", LET_7A)])
    assert names([NOVEL + "A", LET_7A, MIR_21], Matcher(assemble([own])[0])) == [
        "novel1",
        "my-let-7",
        "hsa-miR-21-5p",
    ]
    assert names([NOVEL, MIR_21], Matcher(assemble([own], shipped=False)[0])) == ["novel1", "unassigned"]


def test_a_spike_in_among_the_users_sequences_is_a_mirna_only_in_its_own_species(tmp_path):
    for species, biotype in (("mmu", "spike-in"), ("cel", "miRNA")):
        records = [(f"{species}-miR-{number}", NOVEL) for number in range(100)]
        own = fasta(tmp_path / "own.fa", [*records, ("cel-miR-39", "TCACCGGGTGTAAATCAGCTTG")])
        assert assemble([own])[0][100][:2] == ("cel-miR-39", biotype)


def test_an_empty_reference_is_refused():
    with pytest.raises(InputError, match=r"annotation\.fasta"):
        assemble(shipped=False)


def test_mirgenedb_takes_the_place_of_mirbase_and_survives_saving(data, tmp_path):
    files = [data / f"reference/small_rna/mirgenedb2_hsa_{part}.fa" for part in ("mature_star", "precursor")]
    reference, _ = assemble(files)
    assert not [rna for rna in reference if rna.name.startswith("hsa-")]
    named = name_sequences([MIR_21[:22] + "CAA", GLY_HALF], Matcher(reference))
    assert named["name"].tolist() == ["Hsa-Mir-21_5p", "tRNA-Gly-GCC:5p"]
    assert named["variant"][0].endswith("added AA"), "only the precursor shows that"
    save_reference(reference, tmp_path)
    assert load_reference(tmp_path) == reference


def test_a_whole_database_gives_one_species(tmp_path):
    species = [f"a{letter}a" for letter in "bcdefghijk"] + ["mmu"]
    database = fasta(tmp_path / "mature.fa", [(f"{prefix}-let-7a-5p", LET_7A) for prefix in species])
    assert [rna.name for rna in assemble([database], "mmu", False)[0]] == ["mmu-let-7a-5p"]
    with pytest.raises(InputError, match="none of 'hsa'"):
        assemble([database])
    two = fasta(tmp_path / "two.fa", [("Aca-Let-7-P1d_5p", LET_7A), ("Hsa-Let-7-P1_5p", LET_7A)])
    assert names([LET_7A], Matcher(assemble([two], shipped=False)[0])) == ["Hsa-Let-7-P1_5p"]


def test_biotypes_are_told_from_names():
    expected = {
        **dict.fromkeys(
            ["mmu-miR-21a-5p", "ath-miR159a", "dme-bantam-3p", "Hsa-Let-7-P1a_5p", "MIR21"], "miRNA"
        ),
        **{"Mus_musculus_tRNA-Ala-AGC-1-1": "tRNA", "VTRNA1-1": "vault_RNA", "UniSP112": "spike-in"},
        **{"hsa_piR_000001": "piRNA", "SNORD44": "snoRNA", "Mirabilis1": "other"},
    }
    assert {name: guess_biotype(name) for name in expected} == expected
