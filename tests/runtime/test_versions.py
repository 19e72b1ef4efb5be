"""An edit reruns the jobs whose code it touches, and no others."""

import os
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from archive_server import simulated_fastq
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, require, snakemake

from bloodmark.io.tsv import write_rows
from bloodmark.models.registry import MODELS
from bloodmark.paths import PACKAGE, ROOT
from bloodmark.reads.tools import programs
from bloodmark.runtime import versions
from bloodmark.runtime.versions import STAGES, code_version, digest, files_of, model_code, model_version
from bloodmark.settings.models import ModelSettings
from check_faults import copy_package

# Stages that show results, or word them. They are quick, and follow every edit.
DESCRIBING = {"audit", "biomarkers", "report"}
IN_FOLDERS = sorted({folder for name in MODELS for folder in model_code([ModelSettings(model=name)])})
# What a job may call although an edit there does not rerun it: it changes no result.
UNVERSIONED = ("errors.py", "wording.py", "paths.py", "runtime")


def forget_versions():
    for remembered in (files_of, digest, code_version):
        remembered.cache_clear()


def all_versions():
    forget_versions()
    stages = {name: code_version(stage.code, stage.libraries) for name, stage in STAGES.items()}
    return stages | {f"model {name}": model_version([ModelSettings(model=name)]) for name in MODELS}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return copy_package(tmp_path_factory.mktemp("checkout"))


@pytest.fixture
def changed_by(package, monkeypatch):
    """Returns a function that edits a file of the copy, and gives the stages and models whose versions change."""

    def edit(path):
        before = all_versions()
        (package / path).write_text((package / path).read_text() + "# edited\n")
        return {name for name, version in all_versions().items() if version != before[name]}

    monkeypatch.setattr(versions, "PACKAGE", package)
    yield edit
    forget_versions()


@pytest.mark.parametrize("folder", IN_FOLDERS)
def test_an_edit_to_a_models_folder_refits_only_the_models_in_it(package, changed_by, folder):
    own = {
        f"model {name}"
        for name, traits in MODELS.items()
        if f"models/{traits.builder}".startswith(f"{folder}.")
    }
    assert own
    assert changed_by(max((package / folder).glob("*.py"))) == own | DESCRIBING


def test_an_edit_to_a_message_reruns_no_long_job(changed_by):
    assert changed_by("errors.py") == DESCRIBING


def test_an_edit_to_the_trimming_trims_again_but_downloads_nothing(changed_by):
    assert changed_by("reads/trimming.py") == {"trim", "tools", "count", "small_rnas"} | DESCRIBING


def test_a_new_library_refits_but_trims_nothing(changed_by, monkeypatch):
    before, installed = all_versions(), versions.version
    monkeypatch.setattr(versions, "version", lambda name: "99" if name == "scikit-learn" else installed(name))
    changed = {name for name, version in all_versions().items() if version != before[name]}
    assert {"split", "fit", "final"} <= changed
    assert not changed & {"fetch", "simulate", "trim", "tools", "count", "table"}


def test_every_declared_path_holds_code():
    assert [path for stage in STAGES.values() for path in stage.code if not files_of(path)] == []


def settings(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def write_reads(folder, samples):
    rows = [[f"s{number}", "ab"[number % 2], f"{number}.fq.gz"] for number in range(samples)]
    for number, row in enumerate(rows):
        (folder / row[2]).write_bytes(simulated_fastq(number, marker=number % 2))
    write_rows(["sample", "label", "reads"], rows, folder / "samples.tsv")
    return folder / "samples.tsv"


def reads_study(folder, env):
    chosen = settings(
        "reads.k=4", "audit.permutations=19", "analyses.main.fragments={size: 0.5, sweep: [0.5]}"
    )
    study = ("--samples", write_reads(folder, 12), "--models", "auto,lda_rf", "--out", folder / "out")
    bloodmark("run", *study, *QUICK, *chosen, env=env)
    return {"trim", "count", "small_rnas", "split", "fit", "final", "sweep", "shuffle"}, ["auto", "lda_rf"]


def table_study(folder, env):
    tuned = "{model: logistic, grid: {C: [0.1, 1]}, inner_folds: 2, oversample: random, select: linear_svm}"
    models = f"[naive_bayes, {tuned}, svm_rfe, ft]"
    study = write_study(cohort(features=8, effect=1), folder)
    bloodmark(
        "run",
        *study,
        *QUICK,
        *settings(f"models={models}", "leaky=[{scheme: kfold, folds: 2, repeats: 1}]"),
        "--out",
        folder / "out",
        env=env,
    )
    return {"table", "split", "fit", "final"}, ["naive_bayes", "logistic", "svm_rfe", "ft"]


def simulated_study(folder, env):
    config = ("simulate=hla_kir", "models=[tree_vote]", "validation={repeats: 1, folds: 2}")
    targets = ("models/main/tree_vote", "work/scores/main")
    snakemake(*targets, "-s", ROOT / "Snakefile", "-c", 2, "--config", *config, cwd=folder, env=env)
    return {"simulate", "table", "split", "fit", "final"}, ["tree_vote"]


def tools_study(folder, env):
    require("fastqc", "seqkit", (programs.command("trimmomatic") or ["trimmomatic"])[0])
    (folder / "a.fa").write_text(">r\nTGAGGTAGTAGGTTGTATAGTT\n" * 4)
    (folder / "samples.tsv").write_text("sample,reads\na,a.fa\n")
    config = ("samples=samples.tsv", "reads={engine: tools}")
    snakemake("work/blocks/a/2", "-s", ROOT / "Snakefile", "-c", 2, "--config", *config, cwd=folder, env=env)
    return {"tools"}, []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it follows the jobs that the worker forks")
@pytest.mark.parametrize("run", [reads_study, table_study, simulated_study, tools_study])
def test_what_a_job_calls_lies_in_its_stages_declared_code(tmp_path, run):
    (tmp_path / "calls").mkdir()
    tracing = {"PYTHONPATH": str(Path(__file__).with_name("tracing")), "CALLS": str(tmp_path / "calls")}
    stages, models = run(tmp_path, os.environ | tracing)
    called, undeclared = defaultdict(set), set()
    for record in (tmp_path / "calls").iterdir():
        heading, *files = record.read_text().splitlines()
        stage, log = heading.partition(":")[0], Path(heading.partition(" ")[2])
        # A job that fits one model has it in its log's path. The others fit the first, or all.
        fitted = [name for name in MODELS if name in log.with_suffix("").parts] or models[
            : 1 if stage == "shuffle" else None
        ]
        own = model_code(
            ModelSettings(model=name) for name in fitted if stage in ("fit", "final", "sweep", "shuffle")
        )
        declared = {file for path in (*STAGES[stage].code, *own, *UNVERSIONED) for file in files_of(path)}
        used = {file for file in map(Path, files) if file.is_relative_to(PACKAGE)}
        called[stage] |= used
        undeclared |= {(stage, str(file.relative_to(PACKAGE))) for file in used - declared}
    assert all(PACKAGE / f"{STAGES[stage].module.replace('.', '/')}.py" in called[stage] for stage in stages)
    assert sorted(undeclared) == []
