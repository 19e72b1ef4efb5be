"""The tables in counts/, and what the report, the audit and the models make of them."""

import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, bloodmark, read_tsv, require
from in_process import count_by_name, read_libraries, section_text, split

from benchmarks.counts import bowtie_counts, cutadapt_and_bowtie, hairpin_index
from bloodmark.audit.audit import Audit
from bloodmark.audit.checks import composition, haemolysis
from bloodmark.display.section import Section
from bloodmark.errors import InputError
from bloodmark.reads.fragments import cut
from bloodmark.reads.kits import Layout
from bloodmark.reads.table import read_table, write_table
from bloodmark.report.small_rnas import show_small_rnas
from bloodmark.results import StudyResults
from bloodmark.simulate.reads import Sequencer, vary, write_library
from bloodmark.simulate.small_rnas import other_rnas, unrelated_mirnas
from bloodmark.small_rnas import isomirs
from bloodmark.small_rnas.molecules import assayable_counts, molecule_counts

pytestmark = pytest.mark.xdist_group("counts")
MIR_21, NOVEL = "TAGCTTATCAGACTGATGTTGA", "GACCTTCGATCCGGAATCGTAC"
HUMAN = ("nextflex_SRR8144939", "truseq_mirqc_SRR950876", "truseq_mirtrace1", "qiaseq_umi_mirtrace")


def collapsed_files(libraries, folder):
    """`libraries` gives each sample's counts by sequence."""
    files = {sample: folder / f"{number}.csv" for number, sample in enumerate(libraries)}
    for sample, counts in libraries.items():
        pd.Series(counts, name="count").rename_axis("sequence").to_csv(files[sample])
    return files


def table(folder, name):
    return read_tsv(folder / f"counts/{name}.tsv").set_index("name")


def section(folder, reads, counted):
    reads.save(folder / "whole")
    with Section(folder / "section", "small_rnas") as part:
        show_small_rnas(StudyResults(matrix=folder / "whole", small_rnas=counted), part)
    return section_text(folder / "section")


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    files = {name: data / f"reads/kits/{name}.fastq.gz" for name in HUMAN}
    files |= {path.name[:8]: path for path in sorted(data.parent.glob("faults/serum_random_ends/*.gz"))}
    count_by_name(read_libraries(files, folder), folder)
    return folder, files


@pytest.fixture(scope="module")
def plasma(tmp_path_factory):
    """Simulated. Cases have three times the tRNA and miR-451a, and s0 a hundred times the spike-in."""
    folder, rng = tmp_path_factory.mktemp("plasma"), np.random.default_rng(0)
    sequences = [*unrelated_mirnas(40).values(), *other_rnas(), NOVEL]
    labels = {f"s{number}": ("control", "case")[number % 2] for number in range(16)}
    libraries = {}
    for sample, label in labels.items():
        shares = np.append(np.ones(43), [0.1, 1])
        shares[[0, 41]] *= 3 if label == "case" else 1
        shares[43] *= 100 if sample == "s0" else 1
        libraries[sample] = dict(zip(sequences, rng.poisson(1e5 * vary(shares, 0.15, rng)), strict=True))
    files = collapsed_files(libraries, folder)
    reads = replace(
        read_libraries(files, folder), sheet=pd.DataFrame(labels.items(), columns=["sample", "label"])
    )
    return reads, count_by_name(reads, folder), files


def test_the_tables_hold_what_was_put_in(tmp_path, monkeypatch):
    monkeypatch.setattr(isomirs, "MIN_SHARE", 0.01)
    first = {
        MIR_21: 500,
        MIR_21 + "C": 40,
        MIR_21 + "T": 30,
        MIR_21[1:]: 2,
        MIR_21[:9] + "N" + MIR_21[10:]: 20,
    }
    second = {MIR_21: 7, "GCATTGGTGGTTCAGTGGTAGAATTCTCGCC": 60, "TCACCGGGTGTAAATCAGCTTG": 9, NOVEL: 5}
    count_by_name(read_libraries(collapsed_files({"a": first, "=b,c": second}, tmp_path), tmp_path), tmp_path)
    written = {path.name: path.read_text().splitlines() for path in tmp_path.glob("counts/*")}
    assert written["mirna.tsv"] == ["name\ta\t'=b,c", "hsa-miR-21-5p\t592\t7"]
    assert written["isomirs.tsv"][1:] == [
        f"hsa-miR-21-5p:canonical:{MIR_21}\t500\t7",
        f"hsa-miR-21-5p:3p+1:{MIR_21}C\t40\t0",
        f"hsa-miR-21-5p:addedT:{MIR_21}T\t30\t0",
        "hsa-miR-21-5p:rare\t22\t0",
    ]
    assert written["other.tsv"][1:] == ["tRNA-Gly-GCC:5p\t0\t60", "cel-miR-39-3p\t0\t9"]
    assert [line.split("\t")[1:] for line in written["composition.tsv"][-4:]] == [
        *(["miRNA", "7"], ["tRNA", "60"], ["spike-in", "9"], ["unassigned", "5"])
    ]
    assert written["isomirs.gff"][3] == "## COLDATA: a,%3Db%2Cc"
    assert written["isomirs.gff"][5].split("\t")[:5] == ["hsa-mir-21", "miRBase22", "isomiR", "8", "30"]


def test_real_libraries_are_counted_once_in_every_table(real):
    folder, _ = real
    shares = read_tsv(folder / "counts/composition.tsv").pivot(
        index="biotype", columns="sample", values="count"
    )
    assert shares.sum().to_dict() == read_tsv(folder / "qc.tsv").set_index("sample")["reads_kept"].to_dict()
    mirnas, variants = table(folder, "mirna"), table(folder, "isomirs")
    assert variants.index.is_unique
    assert variants.groupby(variants.index.str.split(":").str[0]).sum().loc[mirnas.index].equals(mirnas)
    assert mirnas.sum().to_dict() == shares.loc["miRNA"].to_dict()
    assert table(folder, "other").sum().to_dict() == shares.drop(["miRNA", "unassigned"]).sum().to_dict()


@pytest.mark.slow
def test_real_libraries_agree_with_cutadapt_and_bowtie(real, tmp_path):
    require("cutadapt", "bowtie")
    (folder, files), index = real, hairpin_index(tmp_path)
    qc = read_tsv(folder / "qc.tsv").set_index("sample")
    assert len(files) == 7
    for sample, path in files.items():
        cutadapt_and_bowtie(
            index, path, Layout(*qc.loc[sample, ["adapter", "random_5p", "random_3p"]]), tmp_path
        )
        both = pd.DataFrame(
            [table(folder, "mirna")[sample].to_dict(), bowtie_counts(tmp_path / "hits.tsv")]
        ).T.fillna(0)
        assert np.log(both[both.max(axis=1) >= 10] + 1).corr().iloc[0, 1] >= 0.99, sample


@pytest.mark.slow
def test_mirtop_reads_the_isomirs(real, tmp_path):
    require("mirtop")
    folder, files = real
    subprocess.run(
        ["mirtop", "counts", "--gff", folder / "counts/isomirs.gff", "--out", tmp_path],
        check=True,
        cwd=tmp_path,
    )
    theirs, ours = read_tsv(tmp_path / "isomirs.tsv").set_index("Read"), table(folder, "isomirs")
    ours = ours[~ours.index.str.endswith(":rare")].rename(lambda name: name.split(":")[-1])
    assert theirs[list(files)].equals(ours)
    # These two are spelt as `mirtop gff` spells them.
    assert theirs.loc["TATTGCACTTGTCCCGGCCTGTAA", "Variant"] == "iso_add3p:2"
    assert theirs.loc["TGAGGTAGTAGGTTGTATAGTT", "UID"] == "iso-22-XKVLRYVPQ"


@pytest.mark.parametrize(("count", "column"), [("auto", "molecules"), ("reads", "reads_kept")])
def test_umis_count_as_they_do_for_kmers(tmp_path, count, column):
    path = tmp_path / "s.fastq.gz"
    write_library(
        path, list(unrelated_mirnas(20).values()), np.ones(20), 5000, "qiaseq", 0, Sequencer(copies=3)
    )
    count_by_name(read_libraries({"s": path}, tmp_path), tmp_path, count=count)
    qc = read_tsv(tmp_path / "qc.tsv").iloc[0]
    assert qc["molecules"] < qc["reads_kept"] / 2
    assert read_tsv(tmp_path / "counts/composition.tsv")["count"].sum() == qc[column]


def test_molecules_are_the_same_as_features_as_rows_and_as_fragments(plasma, tmp_path):
    reads, counted, files = plasma
    named = molecule_counts(reads.take([3, 1]), counted)
    assert (named.kind, named.column("sample").tolist()) == ("counts", ["s3", "s1"])
    assert len(named.features) == 43, "neither the spike-in nor the unnamed RNA"
    features = read_libraries(files, tmp_path, features="molecules").take([3, 1])
    assert (features.values.toarray() == named.values[:, np.argsort(named.features)]).all()
    assert features.totals.tolist() == named.totals.tolist()
    halves = [tmp_path / "1.half", tmp_path / "2.half"]
    for block, path in zip(
        cut(read_table(reads.sequences[3]), None, 2, [1, 2], "s3", 0), halves, strict=True
    ):
        write_table(block, path)
    fragments = molecule_counts(replace(reads.take([3, 3]), sequences=np.array(halves, str)), counted)
    assert fragments.values.sum(axis=0).tolist() == named.values[0].tolist()


def test_the_report_shows_spike_ins_and_haemolysis(plasma, tmp_path):
    reads, counted, files = plasma
    text = section(tmp_path, reads, counted)
    assert "40 miRNAs have 10 or more reads" in text and "below the median in 's0'." in text
    measures = read_tsv(tmp_path / "section/library_measures.tsv")
    red, steady = np.array([pd.read_csv(path)["count"][[0, 3]] for path in files.values()]).T
    assert measures["haemolysis"].to_numpy() == pytest.approx(np.log2(red / steady), abs=1e-5)
    assert read_tsv(tmp_path / "section/composition.tsv").set_index("sample").sum(
        axis=1
    ).tolist() == pytest.approx([100] * 16)


def test_the_audit_finds_composition_that_follows_the_label(plasma, tmp_path):
    reads, counted, _ = plasma

    def findings(check, labels):
        audit = Audit(**split(reads.assign(label=labels), tmp_path), small_rnas=counted)
        with Section(tmp_path / "audit", "audit") as part:
            return dict(check.check(audit, part))

    assert "tRNA" in findings(composition, reads.column("label"))["caution"]
    assert "differs" in findings(haemolysis, reads.column("label"))["caution"]
    assert findings(composition, ["a", "a", "b", "b"] * 4).keys() == {"ok"}


def test_amplicons_say_that_they_hardly_match(data, tmp_path, capsys):
    files = {f"s{n}": path for n, path in enumerate(sorted(data.glob("reads/miseq_sop_16s/*.gz"))[:2])}
    reads = read_libraries(files, tmp_path)
    counted = count_by_name(reads, tmp_path)
    assert "hardly match" in section(tmp_path, reads, counted)
    assert "Warning: The reads hardly match" in capsys.readouterr().err
    assert table(tmp_path, "mirna").empty
    with pytest.raises(InputError, match=r"reads\.features=kmers"):
        read_libraries(files, tmp_path, features="molecules")
    with pytest.raises(InputError, match=r"only 0\.0% of the reads match.*take `panel` out"):
        assayable_counts(reads, counted)


def test_a_panel_is_offered_no_sum_of_internal_fragments(tmp_path):
    inserts = {MIR_21: 50, "GCATTGGTGGTTCAGTGGTAGAATTCTCGCC": 60, "AGCGGAGGACTGTAGATCCTTAGGTCG": 70}
    reads = read_libraries(collapsed_files({"a": inserts}, tmp_path), tmp_path)
    offered = assayable_counts(reads, count_by_name(reads, tmp_path))
    assert "tRNA-Tyr-GTA:internal" in table(tmp_path, "other").index
    assert offered.features.tolist() == ["hsa-miR-21-5p", "tRNA-Gly-GCC:5p"]
    assert offered.values.tolist() == [[50, 60]]


@pytest.mark.slow
def test_a_saved_model_counts_new_reads_by_its_own_reference(plasma, tmp_path):
    reads, _, files = plasma
    sheet = reads.sheet.assign(reads=list(files.values()))
    sheet[:8].to_csv(tmp_path / "train.csv", index=False)
    sheet[8:10].to_csv(tmp_path / "new.csv", index=False)
    own = tmp_path / "own.fa"
    own.write_text(f">mine-miR-β\n{unrelated_mirnas(1)['hsa-miR-451a']}\n", encoding="utf-8")
    (tmp_path / "study.yaml").write_text(
        "samples: train.csv\nreads: {features: molecules}\nannotation: {fasta: own.fa}\n"
        "models: [{model: logistic, features: [mine-miR-β]}]\n",
        encoding="utf-8",
    )
    out = tmp_path / "out"
    bloodmark("run", "--config", tmp_path / "study.yaml", "--out", out, *QUICK)
    assert read_tsv(out / "biomarkers.tsv")["name"].tolist() == ["mine-miR-β"]
    assert {"composition", "haemolysis"} & set(read_tsv(out / "audit.tsv")["check"]) == {"composition"}
    assert "mine-miR-β" in table(out, "mirna").index
    own.unlink()
    bloodmark(
        "predict",
        out / "models/main/logistic",
        "--samples",
        tmp_path / "new.csv",
        "--out",
        tmp_path / "p.tsv",
    )
    assert read_tsv(tmp_path / "p.tsv")["predicted"].tolist() == ["control", "case"]
