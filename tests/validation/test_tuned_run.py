"""Tuning and signatures as a user runs them."""

import numpy as np
import pytest
import yaml
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv

from bloodmark.paths import ROOT
from bloodmark.settings.loading import gather, validated
from bloodmark.settings.study import StudyConfig

PLANTED = "<b>planted</b> $x$ é"


@pytest.fixture
def study(tmp_path):
    data = cohort(48, features=60, effect=2.5)
    data.sheet["split"] = np.where(np.arange(48) < 36, "train", "test")
    (tmp_path / "map {x}.csv").write_text("ID;Symbol\n" + "".join(f"f{n};G{n}\n" for n in range(60)))
    sets = {PLANTED: range(5), **{f"=set {n}": range(n, n + 5) for n in range(5, 60, 5)}}
    rows = ["\t".join([name, "", *(f"g{n}" for n in genes)]) for name, genes in sets.items()]
    (tmp_path / "sets.gmt").write_text("\n".join(rows), encoding="utf-8")
    forest = {"model": "rf", "name": "my forest/1", "grid": {"n_estimators": [20, 40]}, "inner_folds": 2}
    config = {
        "models": ["ft", forest],
        "annotation": {"probe_map": "map {x}.csv", "gene_sets": "sets.gmt", "signature_size": 6},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    arguments = [*write_study(data, tmp_path), *QUICK, "--cores", 1, "--out", tmp_path / "out"]
    return ["run", "--config", tmp_path / "study.yaml", *arguments]


@pytest.mark.slow
def test_the_report_holds_tuning_signatures_gene_sets_and_overlap(study, tmp_path):
    bloodmark(*study)
    tables, forest = tmp_path / "out/tables", "my+20forest+2F1"
    assert read_tsv(tables / f"main.tuning_{forest}.tsv")["outer folds that chose it"].sum() == 3
    signature = read_tsv(tables / f"main.signature_{forest}.tsv")
    assert len(signature) == 6
    assert set(signature["gene"]) > {"G0", "G1", "G2", "G3", "G4"}
    enriched = read_tsv(tables / f"main.enrichment_{forest}.tsv").query("adjusted_p <= 0.05")
    assert enriched["gene_set"].tolist() == [PLANTED]
    shared = set(signature["feature"]) & set(read_tsv(tables / "main.signature_ft.tsv")["feature"])
    assert set(read_tsv(tables / "signature_shared.tsv")["feature"]) == shared
    assert len(read_tsv(tmp_path / "out/figures/main.signature_pca_ft.tsv")) == 48
    assert "&lt;b&gt;planted" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_map_of_another_platform_stops_the_run_before_any_fit(study, tmp_path):
    (tmp_path / "map {x}.csv").write_text("ID;Symbol\nILMN_1;G1\nILMN_2;G2\n")
    result = bloodmark(*study, check=False)
    assert result.returncode
    assert "map {x}.csv, row 2, column 'ID': 'ILMN_1' is not a feature" in result.stderr
    assert not (tmp_path / "out/work/folds").exists()


def test_the_paper_config_has_its_five_tasks_and_grids():
    given = gather([ROOT / "config/papers/pbmc.yaml"], {"simulate": "pbmc"}, ROOT)
    tasks = [task for task in validated(StudyConfig, given).analyses.values() if task.positive]
    assert [task.positive for task in tasks] == ["MS", "CIS", "progressive", "PPMS", "SPMS"]
    for task in tasks:
        sizes = {model.model: [len(values) for values in model.grid.values()] for model in task.models}
        assert sizes == {"adaboost_ft": [9, 8], "ft": [], "rf": [4, 6]}
        assert task.validation.folds == 10
