"""What the Snakefile does around its jobs: read the study, claim the folder, say how it ended."""

import atexit
import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from bloodmark.archive.programs import INSTALL_SRA_TOOLS, has_sra_tools, is_sra
from bloodmark.errors import InputError, listed
from bloodmark.models.registry import require_extra
from bloodmark.paths import ROOT
from bloodmark.reads.tools.programs import require
from bloodmark.runtime import outdated
from bloodmark.runtime.adapter import SnakemakeRun
from bloodmark.runtime.runner import ERRORS
from bloodmark.runtime.worker import start_worker, stop_worker
from bloodmark.settings.loading import gather, validated
from bloodmark.settings.study import StudyConfig
from bloodmark.small_rnas.fasta import check_reference
from bloodmark.study.study import Study, load_study

DEFAULT_CONFIG = ROOT / "config/config.yaml"
LOCK = Path(".bloodmark.lock")
SUMMARY = Path("work/summary.txt")
# Why the run failed, until that has been printed.
FAILURES: list[str] = []
# A run replaces these, whole or in part.
OWN_NAMES = outdated.RESULT_FILES | {
    *("figures", "tables", "features", "folds", "models", "sequences", "simulated", "tool_reports", "work"),
    "qc.tsv",
}


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def names_a_study(run: SnakemakeRun, config: dict[str, Any]) -> bool:
    return bool(run.config_files or config.keys() & {"samples", "simulate"})


@plain_errors()
def open_study(run: SnakemakeRun, config: dict[str, Any]) -> Study:
    files, overrides = run.given_config(config)
    if files == [DEFAULT_CONFIG] and config.get("simulate") == "demo" and "out" not in config:
        overrides["out"] = "results/demo"
    study = load_study(validated(StudyConfig, gather(files, overrides, run.start_folder)))
    for fasta in study.config.annotation.fasta or ():
        check_reference(fasta)
    if run.is_main_process and study.has_reads and not run.uses_conda:
        check_programs(study)
    return study


def check_programs(study: Study) -> None:
    config, samples = study.config, study.sheet.samples
    if config.reads.engine == "tools":
        require("fastqc", "trimmomatic", *(["seqkit"] if study.needs_read_order else []))
    from_ncbi = config.archive.source == "ncbi" and any(sample.runs for sample in samples)
    if (
        from_ncbi or any(is_sra(path) for sample in samples for path in sample.reads)
    ) and not has_sra_tools():
        raise InputError(f"Reading .sra files, or runs from NCBI, needs sra-tools. {INSTALL_SRA_TOOLS}")


@plain_errors()
def claim_folder(run: SnakemakeRun, study: Study) -> None:
    """Make sure that no user's file will be replaced, and that no other run is at work here."""
    if not run.is_main_process:
        return
    folder, own_names = Path.cwd(), OWN_NAMES | ({"counts"} if study.has_reads else set())
    if not LOCK.exists() and (theirs := sorted(own_names & {path.name for path in folder.iterdir()})):
        raise InputError(
            f"{folder} already holds {listed(theirs)}, which a run would replace. Choose another `out`."
        )
    annotation = study.config.annotation
    given = [
        study.config.samples,
        *study.config.table,
        *(annotation.fasta or ()),
        annotation.probe_map,
        annotation.gene_sets,
    ]
    for path in [] if study.simulated else given + [file for s in study.samples.values() for file in s.reads]:
        inside = path is not None and Path(os.path.abspath(path)).is_relative_to(folder)  # noqa: PTH100
        if inside and Path(os.path.relpath(str(path))).parts[0] in own_names:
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
        run.clear_locks()


@plain_errors()
def before_jobs(run: SnakemakeRun, study: Study) -> None:
    shutil.rmtree(ERRORS, ignore_errors=True)
    # Downloads that are to be deleted must come in their order.
    run.lighten_scheduler(keep_order=not study.config.archive.keep_downloads)
    reports = "all" in run.planned_rules
    if run.runs_here:
        start_worker(analyses=reports)
    else:
        stop_worker()
    if reports:
        check_models(run, study)
    # A run that stops short of the report outdates it only by changing the data or the splits.
    planned = run.planned_outputs
    outdates = reports or any(
        path.match(data) for path in planned for data in ("features/matrix", "counts", "work/design/*")
    )
    outdated.set_aside(planned, outdated.results_present() - run.wanted_outputs if outdates else ())


def check_models(run: SnakemakeRun, study: Study) -> None:
    if study.label_error:
        raise InputError(study.label_error)
    for analysis in study.analyses.values():
        for model in analysis.models:
            if model.traits.extra and not run.uses_conda:
                require_extra(model.traits.extra)
            if model.params or model.grid or model.select or model.oversample:
                from bloodmark.validation.learner import Learner

                Learner(study.spec(analysis, model)).check()


def after_success(run: SnakemakeRun) -> None:
    outdated.clear_replaced()
    announce(Path.cwd().resolve(), "all" in run.planned_rules)


@cache  # Snakemake skips its hook when all was up to date, so the command calls this too.
def announce(folder: Path, reported: bool) -> None:
    if reported and (folder / SUMMARY).exists():
        print(f"\n{(folder / SUMMARY).read_text()}\nReport: {folder / 'report.html'}")
    else:
        print(f"\nDone. The results are in {folder}")
    if (folder / outdated.OUTDATED).exists():
        print(f"Results of earlier data or settings were moved to {folder / outdated.OUTDATED}")


def after_failure() -> None:
    """Snakemake's own account comes after this hook, and the cause should be the last thing on the screen."""
    causes = sorted({path.read_text() for path in ERRORS.glob("*.txt")}) or ["A job failed; see above."]
    advice = f"Finished work is kept, and a rerun goes on from there. Logs: {Path('logs').resolve()}"
    if outdated.OUTDATED.exists():
        advice += f"\nThe results of earlier runs are in {outdated.OUTDATED.resolve()}"
    FAILURES.extend([*causes, advice])


def take_causes() -> str:
    causes = "\n".join(FAILURES)
    FAILURES.clear()
    return causes


@atexit.register
def tell_causes() -> None:
    if causes := take_causes():
        print(f"\nError: {causes}", file=sys.stderr)
