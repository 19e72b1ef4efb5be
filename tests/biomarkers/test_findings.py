"""Biomarkers from folds that were really fitted, for each kind of data."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort
from genotype_cohorts import genotypes
from helpers import read_tsv
from in_process import count_by_name, read_libraries, split, validate
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from bloodmark.biomarkers import section
from bloodmark.biomarkers.ranking import stability
from bloodmark.kinds import kind_named
from bloodmark.model_file.final import fit_for_use
from bloodmark.models.registry import MODELS
from bloodmark.results import AnalysisResults
from bloodmark.simulate.reads import vary, write_library
from bloodmark.simulate.small_rnas import unrelated_mirnas
from bloodmark.small_rnas.fasta import read_fasta
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner

pytestmark = pytest.mark.xdist_group("biomarkers")
PLANTED = {f"f{column}" for column in range(5)}
TRUSEQ = "TGGAATTCTCGGGTGCCAAGG"


def read_reference(path):
    return [(words[0], sequence) for words, sequence in read_fasta(path)]


def models_for(kind):
    quick = {"rf": {"n_estimators": 60}, "extra_trees": {"n_estimators": 60}, "svm_rfe": {"inner_folds": 2}}
    suited = [
        name for name, model in MODELS.items() if set(model.input_types) & set(kind_named(kind).input_types)
    ]
    return [{"model": name, "params": quick.get(name, {})} for name in suited]


@pytest.fixture(scope="module")
def mirbase(data):
    return data / "reference/mirbase/hsa_mature.fa"


@pytest.fixture(scope="module")
def libraries(mirbase, tmp_path_factory):
    """Simulated reads of 300 real miRNAs, of which ten change twofold, and so does one RNA that miRBase lacks."""
    folder, rng = tmp_path_factory.mktemp("libraries"), np.random.default_rng(0)
    distinct = pd.DataFrame(read_reference(mirbase)[:600], columns=["name", "sequence"]).drop_duplicates(
        "sequence"
    )
    mirnas = distinct.sample(300, random_state=0)
    novel = "GACCTTCGATCCGGAATCGTAC"
    abundance = np.append((np.arange(300) + 10.0) ** -1.2, 0.01)
    planted = np.arange(5, 105, 10)
    in_cases = np.ones(301)
    in_cases[[*planted, 300]] = 2.0 ** (-1) ** np.arange(11)
    labels = {f"s{number}": ("control", "case")[number % 2] for number in range(30)}
    files = {sample: folder / f"{sample}.fastq.gz" for sample in labels}
    for seed, (sample, label) in enumerate(labels.items()):
        shares = vary(abundance * (in_cases if label == "case" else 1), 0.3, rng)
        write_library(files[sample], [*mirnas["sequence"], novel], shares, 15_000, seed=seed)
    sheet = pd.DataFrame({"sample": labels.keys(), "label": labels.values()})

    def read(**counting):
        return replace(read_libraries(files, folder, **counting), sheet=sheet)

    return read, mirnas["name"].iloc[planted].tolist(), novel


@pytest.mark.parametrize(
    ("counting", "models"),
    [
        ({}, ["auto", "mlp", "lda_rf"]),
        ({"k": 6}, ["logistic"]),
        ({"features": "sequences"}, ["logistic"]),
    ],
)
def test_nine_of_ten_planted_mirnas_are_among_the_top_fifteen(libraries, mirbase, tmp_path, counting, models):
    read, planted, novel = libraries
    found = validate(read(**counting), tmp_path, models).findings(mirbase).table
    for _, table in found.groupby("model"):
        named = table[table["name"] != ""].head(15).set_index("name")
        assert len(set(named.index) & set(planted)) >= 9
        directions = dict(zip(planted, ["up", "down"] * 5, strict=True))
        assert all(
            named.loc[name, "direction"] == directions[name] for name in named.index.intersection(planted)
        )
        assert table.head(20).set_index("feature").loc[novel, "type"] == "candidate"
    assert not found[found["name"] != ""].duplicated(["model", "name"]).any()


def test_a_panel_of_molecules_is_scored_on_fragments_and_on_a_test_split(libraries, mirbase, tmp_path):
    read, planted, _ = libraries
    whole = read()
    whole.sheet.assign(split=["train"] * 22 + ["test"] * 8).to_csv(tmp_path / "sheet.csv", index=False)
    given = split(whole.take(np.repeat(np.arange(30), 2)), tmp_path, ["panel"], tmp_path / "sheet.csv")
    spec = given["specs"][0].model_copy(update={"small_rnas": count_by_name(whole, tmp_path, mirbase)})
    cohort, panel = AnalysisResults(**given).cohort, Learner(spec)
    model = fit_for_use(panel, cohort.data)[0]
    assert model.importances().index[0] in planted
    tested = model.predict(panel.view(cohort.held_out))
    assert (len(cross_validate(panel, cohort.data, cohort.folds)), len(tested)) == (22, 8)
    assert tested.eval("label == predicted").mean() >= 0.75


def test_parkinsons_biomarkers_have_mirbase_names(data, mirbase, tmp_path, monkeypatch):
    heat_map = Mock(wraps=section.draw_heat_map)
    monkeypatch.setattr(section, "draw_heat_map", heat_map)
    source = data / "reads/parkinson_collapsed"
    sheet = pd.read_csv(source / "samples.tsv", sep="\t")
    reads = read_libraries(dict(zip(sheet["sample"], source / sheet["reads"], strict=True)), tmp_path)
    table, _ = validate(reads, tmp_path, ["logistic"], source / "samples.tsv").biomarkers()
    assert table.columns[:6].tolist() == ["analysis", "model", "feature", "name", "importance", "stability"]
    assert table["parent"].fillna(table["name"]).head(20).isin(dict(read_reference(mirbase))).sum() >= 18
    assert table["feature"].head(20).str.len().min() >= 16
    assert {"biomarker_plots", "biomarker_heat_map"} <= {
        path.stem for path in tmp_path.glob("biomarkers/*.png")
    }
    _, _, drawn, titles, *_ = heat_map.call_args.args
    counts = read_tsv(tmp_path / "counts/mirna.tsv").set_index("name")
    cpm = counts * 1e6 / sheet.set_index("sample")["read_count"]
    wholes = table[table["name"].isin(cpm.index)].set_index("name")
    assert wholes["mean_cpm"].to_numpy() == pytest.approx(cpm.mean(axis=1)[wholes.index].to_numpy(), rel=0.01)
    plain = [title for title in titles if title in cpm.index]
    assert 0 < len(plain) < len(titles)
    for title in plain:
        assert drawn[title].droplevel("label").corr(np.log2(cpm.loc[title] + 1)) > 0.999, "the whole miRNA"


@pytest.mark.parametrize("counting", [{}, {"features": "sequences"}])
def test_a_variant_that_changes_alone_is_named_as_one_beside_its_parent(tmp_path, counting):
    rng, mirnas = np.random.default_rng(0), unrelated_mirnas(30)
    changed, steady = list(mirnas)[:2]
    sequences = [*mirnas.values(), mirnas[changed][:-1], mirnas[steady][:10] + "C" + mirnas[steady][11:]]
    labels = {f"s{number}": ("control", "case")[number % 2] for number in range(20)}
    for sample, label in labels.items():
        shares = np.r_[0.2, np.ones(29), 0.1, 0.01]
        shares[[0, 30, 31]] *= 4 if label == "case" else 1
        counts = rng.poisson(vary(shares, 0.3, rng) * 1e6)
        pd.DataFrame({"sequence": sequences, "count": counts}).to_csv(tmp_path / f"{sample}.csv", index=False)
    reads = read_libraries({sample: tmp_path / f"{sample}.csv" for sample in labels}, tmp_path, **counting)
    sheet = pd.DataFrame({"sample": labels.keys(), "label": labels.values()})
    table = (
        validate(replace(reads, sheet=sheet), tmp_path, ["logistic"])
        .biomarkers()[0]
        .head(2)
        .set_index("type")
    )
    whole, variant = table.loc["molecule"], table.loc["isomiR"]
    assert (whole["name"], whole["feature"]) == (changed, mirnas[changed])
    assert (variant["name"], variant["parent"]) == (f"{steady} (T11C)", steady)
    assert [whole["log2_fold_change"], variant["log2_fold_change"]] == pytest.approx([2, 2], abs=0.4)
    assert abs(variant["parent_log2_fold_change"]) < 0.5
    assert variant["parent_mean_cpm"] > 20 * variant["mean_cpm"]


def test_among_unnamed_sequences_an_adapter_dimer_leads_with_a_caution(tmp_path):
    rng = np.random.default_rng(0)
    sequences = ["".join(rng.choice(list("ACGT"), 22)) for _ in range(40)] + ["ACG" + TRUSEQ[2:]]
    labels = {f"s{number}": "ab"[number % 2] for number in range(12)}
    for sample, label in labels.items():
        counts = rng.poisson(vary(np.append(np.ones(40), 10 if label == "a" else 1), 0.3, rng) * 1e5)
        pd.DataFrame({"sequence": sequences, "count": counts}).to_csv(tmp_path / f"{sample}.csv", index=False)
    reads = read_libraries({sample: tmp_path / f"{sample}.csv" for sample in labels}, tmp_path)
    sheet = pd.DataFrame({"sample": labels.keys(), "label": labels.values()})
    table, text = validate(replace(reads, sheet=sheet), tmp_path, ["logistic"]).biomarkers()
    assert table.loc[0, ["feature", "adapter"]].tolist() == [sequences[-1], TRUSEQ]
    assert table["adapter"].count() == 1
    assert "Caution: adapter sequence" in text


def test_every_model_of_a_table_ranks_a_planted_feature_first(tmp_path):
    models = models_for("counts")
    table = validate(cohort(36, features=15, effect=2.5, kind="counts"), tmp_path, models).findings().table
    first = table.drop_duplicates("model")
    assert first["model"].tolist() == [model["model"] for model in models]
    assert set(first["feature"]) <= PLANTED
    assert table["stability"].between(0, 1).all()
    assert table.groupby("model")["importance"].sum().tolist() == pytest.approx([1] * len(models))


def test_every_model_of_genotypes_ranks_the_risk_allele_first(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.resize(["case", "control"], 90)
    alleles = rng.choice(["01", "02", "03", "04", "05"], (2, 90, 2))
    alleles[1, labels == "case", 0] = "15"
    columns = {locus: list(map(" ".join, pairs)) for locus, pairs in zip(["A", "DRB1"], alleles, strict=True)}
    table, _ = validate(genotypes(columns, labels), tmp_path, models_for("genotypes")).biomarkers()
    first = table.drop_duplicates("model")
    assert len(first) == len(models_for("genotypes"))
    assert set(zip(first["feature"], first["direction"], first["class"], strict=True)) == {
        ("DRB1*15", "up", "case")
    }
    assert table.loc[table["model"] == "panel", "feature"].tolist() == ["DRB1*15"], "in every training fold"


def test_probes_are_named_by_the_probe_map(tmp_path):
    (tmp_path / "map.tsv").write_text("ID\tGene Symbol\n" + "".join(f"f{n}\tGENE{n}\n" for n in range(1, 40)))
    arrays = cohort(effect=2, kind="microarray")
    found = validate(replace(arrays, values=arrays.values + 8), tmp_path, ["logistic"])
    table = found.findings(probe_map=tmp_path / "map.tsv").table.set_index("feature")
    assert table["name"].to_dict() == {"f0": "f0"} | {f"f{n}": f"GENE{n}" for n in range(1, 40)}


def test_a_table_of_sequences_is_named_by_the_reference(mirbase, tmp_path):
    records = read_reference(mirbase)[100:110]
    counts = cohort(features=11, effect=2, kind="counts")
    counts = replace(
        counts, features=np.array([*(bases.replace("T", "U") for _, bases in records), "spike-in"])
    )
    table = validate(counts, tmp_path, ["logistic"]).findings(mirbase).table.set_index("feature")
    assert table.loc[counts.features, "name"].tolist() == [
        *(f"{name} (canonical form)" for name, _ in records),
        "spike-in",
    ]


@pytest.mark.parametrize("features", [20, 100])
def test_a_few_stray_reads_do_not_outrank_real_changes(tmp_path, features):
    counts = cohort(40, features=features, effect=1.5, kind="counts")
    counts.values[:] *= 200_000 // features
    counts.values[:, -1] = np.arange(40) % 2  # one read in ten million, in every sample of one class
    top = set(validate(counts, tmp_path, ["logistic"]).findings().table["feature"].head(3))
    assert counts.features[-1] not in top
    # Where a quarter of the features rise, every other one's share of the reads truly falls.
    assert top <= PLANTED or features == 20


def test_effects_compare_subjects_not_visits(tmp_path):
    visits = cohort(subjects=20, visits=3, features=6, effect=-1, subject_sd=1)
    row = (
        validate(visits, tmp_path, ["logistic"], positive="b").findings().table.set_index("feature").loc["f0"]
    )
    medians = np.median(visits.values[:, 0].reshape(20, 3), axis=1)
    a, b = medians[::2], medians[1::2]
    cohens_d = (b.mean() - a.mean()) / np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2)
    assert row["effect_size"] == pytest.approx(cohens_d * (1 - 3 / 71), rel=1e-4)
    assert row["auroc"] == pytest.approx(roc_auc_score(np.arange(20) % 2, medians))
    assert (row["direction"], row["class"]) == ("down", "b")


def test_users_text_covariates_and_three_classes_reach_the_section(tmp_path):
    data = cohort(features=6, effect=1, classes=("$x$", "a/b", "<b>é"))
    data.values[:8, 1] = np.nan
    names = np.array(["=1+1", "$\\frac$", "label", "subject", "{x}", "NA"])
    data = replace(data, features=names, sheet=data.sheet.assign(age=np.arange(30) % 3 * 10 + np.arange(30)))
    table, _ = validate(data, tmp_path, [{"model": "logistic", "covariates": ["age"]}]).biomarkers()
    assert set(table["feature"]) == {"'=1+1", *names[1:], "age"}


def test_a_model_that_uses_nothing_lists_nothing(tmp_path):
    flat = cohort(features=3)
    table, _ = validate(replace(flat, values=np.ones((30, 3))), tmp_path, ["tree"]).biomarkers()
    assert table.empty


@pytest.mark.parametrize("features", ["kmers", "molecules"])
def test_a_model_of_reads_that_uses_nothing_lists_nothing(tmp_path, features):
    files = {f"s{number}": tmp_path / f"{number}.csv" for number in range(6)}
    for path in files.values():
        path.write_text("sequence,count\nTAGCTTATCAGACTGATGTTGA,100\n")
    sheet = pd.DataFrame({"sample": files.keys(), "subject": files.keys(), "label": list("ababab")})
    reads = replace(read_libraries(files, tmp_path, features=features), sheet=sheet)
    assert validate(reads, tmp_path, ["tree"]).findings().table.empty


def test_stability_is_the_share_of_folds_that_rank_a_feature_highly():
    by_fold = csr_array([[0.6, 0.3, 0.1, 0], [0.5, 0.1, 0.4, 0], [0, 0, 0, 0], [1, 0, 0, 0]])
    assert stability(by_fold, measured=8).tolist() == [0.75, 0.25, 0.25, 0]
