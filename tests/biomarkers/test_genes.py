import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, fisher_exact

from bloodmark.biomarkers.enrichment import background, enrichment
from bloodmark.biomarkers.genes import read_gene_sets, read_probe_map
from bloodmark.biomarkers.overlap import membership, pairwise_overlap, regions
from bloodmark.biomarkers.signatures import signature
from bloodmark.errors import InputError
from bloodmark.validation.fold_files import FoldRecords

PROBES = ["1007_s_at", "1053_at", "117_at", "121_at"]
GENES = {"1007_s_at": "DDR1 /// MIR4640", "1053_at": "RFC2", "121_at": "PAX8"}
MAPS = {
    "GEO": "^PLATFORM = GPL96\n#ID = probe\n!platform_table_begin\nID\tGB_ACC\tGene Symbol\n"
    "1007_s_at\tU48705\tDDR1 /// MIR4640\n1053_at\tM87338\tRFC2\n117_at\tX51757\n121_at\tX69699\tPAX8\n",
    "Affymetrix": '#%netaffx\n"Probe Set ID","Gene Title","Gene Symbol"\n"1007_s_at","a, b","MIR4640 /// DDR1"\n'
    '"1053_at","c","RFC2"\n"117_at","---","---"\n"121_at","d","PAX8"\n',
    "BioMart": "\ufeffGene name;AFFY HG U133A probe\r\nDDR1;1007_s_at\r\nMIR4640;1007_s_at\r\nRFC2;1053_at\r\n"
    "PAX8;121_at\r\nTP53;\r\n",
    "R": "PROBEID\tSYMBOL\n1\t1007_s_at\tDDR1|MIR4640\n2\t1053_at\tRFC2\n3\t117_at\tNA\n4\t121_at\tPAX8\n",
    "bare": "1007_s_at\tDDR1; MIR4640\n1053_at\tRFC2\n121_at\tPAX8\n",
}


def saved(folder, text):
    (folder / "file.txt").write_text(text, encoding="utf-8")
    return folder / "file.txt"


@pytest.mark.parametrize("source", MAPS)
def test_probe_maps_as_their_sources_write_them(source, tmp_path):
    assert read_probe_map(saved(tmp_path, MAPS[source]), PROBES) == GENES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ID\tSymbol\nILMN_1\tA\nILMN_2\tB\n121_at\tC\n", "row 2, column 'ID': 'ILMN_1' is not a feature"),
        ("ID\tEntrez\tTitle\n121_at\t7849\tpaired box\n", "row 1: none of the columns .* `Gene Symbol`"),
        ("ID\tSymbol\n", "lists no probes"),
        ("ID\tSymbol\n121_at\t---\n", "column 'Symbol': no probe"),
    ],
)
def test_an_unusable_map_is_named_by_row_and_column(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_probe_map(saved(tmp_path, text), PROBES)


def test_gene_sets_with_commas_weights_and_no_description(tmp_path):
    text = "one, or 1\t\tA,1.0\tB,0.5\t\n\ntwo\tna\tB\tC\n"
    assert read_gene_sets(saved(tmp_path, text)) == {"one, or 1": {"A", "B"}, "two": {"B", "C"}}


@pytest.mark.parametrize("text", ["", "TP53\nBRCA1\n", "one na A B\n", "one\tna\tA\tB\ntwo na C D\n"])
def test_other_files_are_not_taken_for_gene_sets(text, tmp_path):
    with pytest.raises(InputError, match="a name, a description and genes"):
        read_gene_sets(saved(tmp_path, text))


def test_enrichment_is_fishers_test_on_the_measured_genes():
    gene_of = {f"p{n}": f"G{n // 2}" for n in range(200)}  # two probes a gene
    sets = {
        name: {f"g{n}" for n in genes}
        for name, genes in {"hit": range(10), "weak": range(5, 60), "none": range(90, 999)}.items()
    }
    table = enrichment([f"p{n}" for n in range(14)] + ["unmapped"], background(gene_of, sets))
    p = [
        fisher_exact(counts, alternative="greater").pvalue
        for counts in ([[7, 3], [0, 90]], [[2, 53], [5, 40]])
    ]
    assert table["gene_set"].tolist() == ["hit", "weak"]
    assert table["p"].tolist() == pytest.approx(p)
    assert table["adjusted_p"].tolist() == pytest.approx(false_discovery_control([*p, 1])[:2])


def test_go_finds_a_planted_process_and_nothing_in_random_probes(data):
    folder = data / "reference/genesets_go_bp"
    probes = pd.read_csv(folder / "GPL96_probe_to_symbol.tsv.gz", sep="\t")["ID"].tolist()
    sets = read_gene_sets(folder / "go_bp_human_symbols.gmt.gz")
    measured = background(read_probe_map(folder / "GPL96_probe_to_symbol.tsv.gz", probes), sets)
    assert len(sets) == 9373
    planted = "single strand break repair (GO:0000012)"
    random = np.random.default_rng(0).choice(probes, 150, replace=False).tolist()
    own = [probe for probe, gene in measured.gene_of.items() if gene in sets[planted]]
    assert enrichment(random + own, measured)["gene_set"][0] == planted
    assert enrichment(random, measured)["adjusted_p"].min() > 0.05


def test_stability_counts_the_folds_that_put_a_feature_in_their_own_signature():
    folds = pd.DataFrame({"repeat": 1, "fold": [1, 1, 1, 2, 2, 2], "feature": list("abcacb")})
    table = signature(
        pd.Series({"a": 0.5, "b": 0.3, "c": 0.2}), FoldRecords(pd.DataFrame(), folds, []), 2, {"a": "A"}
    )
    assert table.to_numpy().tolist() == [["a", "A", 0.5, 1.0], ["b", "", 0.3, 0.5]]


def test_overlap_gives_pairs_and_venn_regions():
    held = membership(pd.DataFrame({"signature": list("xxxyyz"), "feature": list("abcbcc")}))
    assert pairwise_overlap(held).to_numpy().tolist() == [[3, 2, 1], [2, 2, 1], [1, 1, 1]]
    assert dict(regions(held).to_numpy().tolist()) == {"x": 1, "x & y": 1, "x & y & z": 1}
