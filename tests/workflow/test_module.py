"""The workflow as a module of another, as snakedeploy sets it up."""

import shutil

import pytest
import yaml
from cohorts import cohort, write_study
from helpers import jobs_of, read_tsv, snakemake

from bloodmark.paths import ROOT

pytestmark = pytest.mark.slow
SNAKEFILE = """
configfile: "config/config.yaml"

module bloodmark:
    snakefile: {snakefile!r}
    config: {config}

use rule * from bloodmark{renaming}
"""
STUDY = {
    "samples": "samples.tsv",
    "table": "table.tsv",
    "kind": "analytes",
    "models": ["logistic"],
    "validation": {"repeats": 1, "folds": 3},
    "audit": {"permutations": 0},
}


def deploy(folder, settings=None, config="config", renaming=""):
    shutil.copytree(ROOT / "config", folder / "config")
    if settings:
        (folder / "config/config.yaml").write_text(yaml.safe_dump(settings))
    (folder / "workflow").mkdir()
    text = SNAKEFILE.format(snakefile=str(ROOT / "Snakefile"), config=config, renaming=renaming)
    (folder / "workflow/Snakefile").write_text(text)


def test_a_deployed_study_runs_to_its_report(tmp_path):
    deploy(tmp_path, STUDY)
    write_study(cohort(effect=2), tmp_path / "config")
    printed = snakemake("--cores", 2, cwd=tmp_path).stdout
    assert f"Report: {tmp_path / 'results/report.html'}" in printed
    assert read_tsv(tmp_path / "results/metrics.tsv").set_index("metric").loc["auroc", "value"] > 0.9


def test_the_copied_config_plans_the_demo_and_takes_changes(tmp_path):
    deploy(tmp_path)
    jobs = jobs_of(snakemake("--dry-run", "--config", "models=[logistic]", cwd=tmp_path))
    assert (jobs["collapse_reads"], jobs["fit_final"], jobs["report"]) == (48, 1, 1)


def test_a_copied_paper_finds_the_config_that_it_extends(tmp_path):
    deploy(tmp_path, {"extends": "papers/hla_kir_simulated.yaml"})
    assert {"simulate", "read_table", "report"} <= jobs_of(snakemake("--dry-run", cwd=tmp_path)).keys()


@pytest.mark.parametrize("siblings", [{}, {"samples": "the parent's own.tsv"}])
def test_a_part_of_the_parents_config_has_paths_from_the_parents_folder(tmp_path, siblings):
    deploy(tmp_path, {"bloodmark": STUDY} | siblings, 'config["bloodmark"]', " as bloodmark_*")
    write_study(cohort(), tmp_path)
    jobs = jobs_of(snakemake("--dry-run", cwd=tmp_path))
    assert {"bloodmark_read_table", "bloodmark_report"} <= jobs.keys()


def test_unusable_labels_stop_a_module_too(tmp_path):
    deploy(tmp_path, STUDY, renaming=" as bloodmark_*")
    data = cohort()
    del data.sheet["label"]
    write_study(data, tmp_path / "config")
    result = snakemake("--cores", 1, cwd=tmp_path, check=False)
    assert result.returncode
    assert "no column 'label' to predict" in result.stderr
