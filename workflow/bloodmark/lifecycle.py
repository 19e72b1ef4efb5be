"""What the Snakefile does around its jobs: read the study, claim the folder, say how it ended."""

import atexit
import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bloodmark.errors import InputError, listed
from bloodmark.jobs.runner import ERRORS
from bloodmark.paths import ROOT
from bloodmark.study.config import gather, validated
from bloodmark.study.settings.study import StudyConfig
from bloodmark.study.study import Study, load_study

DEMO = ROOT / "config/demo.yaml"
LOCK = Path(".bloodmark.lock")
SUMMARY = Path("work/summary.txt")
UNTOLD_CAUSES: list[str] = []
# A run replaces these, whole or in part.
OWN_NAMES = {
    *("figures", "tables", "features", "folds", "models", "sequences", "simulated", "tool_reports", "work"),
    *("report.html", "qc.tsv", "metrics.tsv", "predictions.tsv", "biomarkers.tsv", "audit.tsv"),
    *("leaky_metrics.tsv", "protocol_metrics.tsv", "test_metrics.tsv", "test_predictions.tsv"),
}


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


@plain_errors()
def open_study(workflow: Any) -> Study:
    overrides = dict(workflow.config_settings.config)
    files = [Path(path) for path in workflow.config_settings.configfiles]
    if not files and not overrides.keys() & {"samples", "simulate"}:
        files, overrides = [DEMO], {"out": "results/demo"} | overrides
    return load_study(validated(StudyConfig, gather(files, overrides, Path(workflow.workdir_init))))


@plain_errors()
def claim_folder(workflow: Any, study: Study) -> None:
    """Make sure that no user's file will be replaced, and that no other run is at work here."""
    if not workflow.is_main_process:
        return
    folder = Path.cwd()
    if not LOCK.exists() and (theirs := sorted(OWN_NAMES & {path.name for path in folder.iterdir()})):
        raise InputError(
            f"{folder} already holds {listed(theirs)}, which a run would replace. Choose another `out`."
        )
    given = [study.config.samples, *study.config.table]
    for path in [] if study.simulated else given + [file for s in study.samples.values() for file in s.reads]:
        inside = path is not None and Path(os.path.abspath(path)).is_relative_to(folder)  # noqa: PTH100
        if inside and Path(os.path.relpath(str(path))).parts[0] in OWN_NAMES:
            raise InputError(f"{path} lies where a run writes its results. Move it, or choose another `out`.")
    # Left open: the system frees it however the run ends. Some cluster file systems have no locks.
    with suppress(OSError):
        try:
            fcntl.flock(os.open(LOCK, os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is at work in {folder}. Wait for it, or choose another `out`."
            ) from None
        # No run is alive, so Snakemake's own locks are those of a killed one.
        shutil.rmtree(".snakemake/locks", ignore_errors=True)


def lighten_scheduler(workflow: Any, study: Study) -> None:
    """Left alone, Snakemake's own time in a local run grows with the square of the samples."""
    if not workflow.local_exec:
        return
    scheduler = workflow.scheduler
    # No job starts as fast as the default limit, but its timers pile up, each waking the scheduler, and delay the exit.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs / limit.timespan >= 100:
        scheduler.job_rate_limiter = None
    # It weighs every waiting job whenever one ends. Only downloads that are to be deleted need their order kept.
    if study.config.archive.keep_downloads:
        scheduler.subsample = scheduler.subsample or 32 + 2 * workflow.cores


def will_report(workflow: Any) -> bool:
    return any(job.rule.name == "all" for job in workflow.dag.jobs)


@plain_errors()
def before_jobs(workflow: Any, study: Study) -> None:
    shutil.rmtree(ERRORS, ignore_errors=True)
    lighten_scheduler(workflow, study)
    if not will_report(workflow):
        return
    if study.unanswerable:
        raise InputError(study.unanswerable)
    for analysis in study.analyses.values():
        for model in analysis.models:
            if (
                model.model == "lstm"
                and not workflow.deployment_settings.deployment_method
                and not find_spec("keras")
            ):
                raise InputError(
                    'The model `lstm` needs TensorFlow. In a clone of bloodmark: pip install ".[lstm]"'
                )
            if model.params or model.grid or model.select or model.oversample:
                from bloodmark.models.recipe import Recipe

                Recipe(**study.recipe(analysis, model)).check()


def after_success(workflow: Any) -> None:
    announce(Path.cwd().resolve(), will_report(workflow))


@cache  # Snakemake skips its hook when all was up to date, so the command calls this too.
def announce(folder: Path, reported: bool) -> None:
    if reported and (folder / SUMMARY).exists():
        print(f"\n{(folder / SUMMARY).read_text()}\nReport: {folder / 'report.html'}")
    else:
        print(f"\nDone. The results are in {folder}")


def after_failure() -> None:
    """Snakemake's own account comes after this hook, and the cause should be the last thing on the screen."""
    causes = sorted({path.read_text() for path in ERRORS.glob("*.txt")}) or ["A job failed; see above."]
    advice = f"Finished work is kept, and a rerun goes on from there. Logs: {Path('logs').resolve()}"
    UNTOLD_CAUSES.extend([*causes, advice])


def take_causes() -> str:
    causes = "\n".join(UNTOLD_CAUSES)
    UNTOLD_CAUSES.clear()
    return causes


@atexit.register
def tell_causes() -> None:
    if causes := take_causes():
        print(f"\nError: {causes}", file=sys.stderr)
