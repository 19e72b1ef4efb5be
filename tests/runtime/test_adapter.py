"""Each use of Snakemake that its documentation does not promise. A failure here means that Snakemake has changed."""

import json
import os
from types import SimpleNamespace

import pytest
from helpers import jobs_of, run_module, snakemake

pytestmark = pytest.mark.slow
# It writes what the adapter says when the Snakefile is read, and again when jobs start.
SNAKEFILE = """
import json, os
from pathlib import Path
from bloodmark.runtime.adapter import SnakemakeRun

run = SnakemakeRun(workflow)
files, on_top = run.given_config(config)

workdir: "out"

run.limit("downloads", 3)
names = ("start_folder", "is_main_process", "uses_conda", "runs_here", "cores")
said = {name: getattr(run, name) for name in names} | {"files": files, "on_top": on_top}

def note(**more):
    said.update(more)
    Path("main.json" if run.is_main_process else "job.json").write_text(json.dumps(said, default=str))

note()

rule first:
    output: "first"
    resources: downloads=9
    params:
        tracked=lambda wildcards: os.environ.get("TRACKED"),
        untracked=lambda wildcards, input: os.environ.get("UNTRACKED"),
    shell: "echo {resources.downloads} > {output}"

rule second:
    output: touch("second")

def scheduler():
    return [workflow.scheduler.job_rate_limiter is not None, workflow.scheduler.subsample]

onstart:
    before = scheduler()
    run.lighten_scheduler(keep_order="KEEP_ORDER" in os.environ)
    locks = len(os.listdir(".snakemake/locks"))
    run.clear_locks()
    note(outputs=[sorted(run.planned_outputs), sorted(run.wanted_outputs)])
    note(planned=sorted(run.planned_rules), scheduler=[before, scheduler()])
    note(runs_here=run.runs_here, locks=[locks, os.path.exists(".snakemake/locks")])

onsuccess:
    note(ended="well")

onerror:
    note(ended="badly")

run.keep_hooks()
"""
PARENT = """
module inner:
    snakefile: "Snakefile"
    config: config

use rule * from inner as inner_*
"""


def probe(folder, *arguments, **variables):
    (folder / "Snakefile").write_text(SNAKEFILE)
    result = snakemake(*arguments, cwd=folder, env=os.environ | variables)
    return SimpleNamespace(**json.loads((folder / "out/main.json").read_text()), result=result)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    (folder / "a.yaml").write_text("seed: 1\nreads: {k: 5, quality: 20}\n")
    return folder, probe(folder, "--cores", 2, "--configfile", "a.yaml", "--config", "reads={k: 7}", "seed=1")


@pytest.mark.xdist_group("adapter")
class TestALocalRun:
    def test_the_config_is_its_files_and_what_was_set_on_top(self, local):
        folder, said = local
        assert said.files == [str(folder / "a.yaml")]
        assert {"seed": said.on_top["seed"], "k": int(said.on_top["reads"].pop("k"))} == {"seed": 1, "k": 7}
        assert said.on_top["reads"] == {}

    def test_where_and_how_it_runs(self, local):
        folder, said = local
        assert (said.start_folder, said.cores, said.planned) == (str(folder), 2, ["first"])
        assert (said.is_main_process, said.runs_here, said.uses_conda) == (True, True, False)

    def test_a_limit_caps_a_resource(self, local):
        assert (local[0] / "out/first").read_text() == "3\n"

    def test_the_scheduler_is_lightened(self, local):
        assert local[1].scheduler == [[True, None], [False, 36]]

    def test_snakemakes_locks_are_where_they_are_cleared(self, local):
        assert local[1].locks == [1, False]

    @pytest.mark.parametrize(("variable", "reruns"), [("TRACKED", True), ("UNTRACKED", False)])
    def test_a_param_that_takes_input_is_not_tracked(self, local, variable, reruns):
        assert ("first" in jobs_of(probe(local[0], "--dry-run", **{variable: "changed"}).result)) is reruns


def test_planned_outputs_are_those_to_be_made_and_wanted_ones_include_the_finished(tmp_path):
    probe(tmp_path, "first", "--cores", 1)
    said = probe(tmp_path, "first", "second", "--cores", 1)
    assert (said.planned, said.outputs) == (["first", "second"], [["second"], ["first", "second"]])


def test_a_users_own_limits_and_the_order_of_jobs_are_kept(tmp_path):
    said = probe(
        tmp_path,
        "--cores",
        1,
        "--resources",
        "downloads=5",
        "--max-jobs-per-timespan",
        "5/1s",
        KEEP_ORDER="1",
    )
    assert (tmp_path / "out/first").read_text() == "5\n"
    assert said.scheduler == [[True, None], [True, None]]


def test_under_conda_jobs_do_not_run_on_this_python(tmp_path):
    said = probe(tmp_path, "--sdm", "conda", "--list-rules")
    assert (said.uses_conda, said.runs_here) == (True, False)


def test_a_clusters_job_is_not_the_main_process_and_its_scheduler_is_left_alone(tmp_path):
    (tmp_path / "submit").write_text('sh "$1" >job.log 2>&1; echo 1')
    cluster = ("--executor", "cluster-generic", "--cluster-generic-submit-cmd", f"sh {tmp_path / 'submit'}")
    said = probe(tmp_path, *cluster, "--jobs", 1, "--seconds-between-status-checks", 1)
    assert (said.is_main_process, said.runs_here) == (True, False)
    assert said.scheduler[0] == said.scheduler[1]
    assert json.loads((tmp_path / "out/job.json").read_text())["is_main_process"] is False


@pytest.mark.parametrize(("own_hook", "ended"), [("", "well"), ("onsuccess:\n    pass\n", None)])
def test_a_modules_rules_keep_their_names_and_its_hooks_run_unless_the_parent_has_its_own(
    tmp_path, own_hook, ended
):
    (tmp_path / "parent.smk").write_text(own_hook + PARENT)
    said = probe(tmp_path, "inner_first", "--snakefile", "parent.smk", "--cores", 1)
    assert (said.planned, vars(said).get("ended")) == (["first"], ended)


def test_snakemake_in_this_process_gives_its_status_and_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "Snakefile").write_text('workdir: "out"\nrule a:\n    shell: "exit {config[status]}"\n')
    script = (
        "import os; from bloodmark.runtime.adapter import run_snakemake\n"
        "print([run_snakemake(['-c1', '--config', f'status={status}']) for status in (0, 3)], os.getcwd())"
    )
    (tmp_path / "twice.py").write_text(script)
    assert run_module("twice", cwd=tmp_path).stdout.splitlines()[-1] == f"[0, 1] {tmp_path}"
