"""Every use of Snakemake that its documentation does not promise. tests/runtime/test_adapter.py pins each."""

import os
import shutil
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml

from bloodmark.runtime.runner import long_lived
from bloodmark.settings.loading import merged


class SnakemakeRun:
    def __init__(self, workflow: Any):
        self.workflow = workflow
        # The Snakefile's own names. Once a module has been read, the workflow's are its parent's again.
        self.names: dict[str, Any] = workflow.globals

    @property
    def config_files(self) -> list[Path]:
        return [Path(path).absolute() for path in self.workflow.configfiles]

    def given_config(self, config: dict[str, Any]) -> tuple[list[Path], dict[str, Any]]:
        """The files behind Snakemake's `config`, and what the command line or a parent workflow set on top.

        The files are read again, since their paths are relative to them and their ids must stay text.
        """
        as_read: dict[str, Any] = {}
        for path in self.config_files:
            as_read = merged(as_read, yaml.safe_load(path.read_bytes()) or {})
        if not as_read.keys() <= config.keys():  # a module that was given a part of its parent's config
            return [], config
        on_command_line = {
            key: value for key, value in self.workflow.config_settings.config.items() if key in config
        }
        return self.config_files, merged(changes(as_read, config), on_command_line)

    @property
    def start_folder(self) -> Path:
        return Path(self.workflow.workdir_init)

    @property
    def is_main_process(self) -> bool:
        """False in a cluster's jobs, which read the Snakefile too."""
        return self.workflow.is_main_process

    @property
    def uses_conda(self) -> bool:
        return "CONDA" in {method.name for method in self.workflow.deployment_settings.deployment_method}

    @property
    def runs_here(self) -> bool:
        """Whether jobs run on this machine, with this Python. Known only once they are about to start."""
        return self.workflow.local_exec and not self.workflow.deployment_settings.deployment_method

    @property
    def cores(self) -> int:
        return self.workflow.resource_settings.cores or 1

    @property
    def planned_rules(self) -> set[str]:
        """By their names in this Snakefile, whatever a parent workflow calls them."""
        planned = {job.rule.name for job in self.workflow.dag.jobs}
        return {name for name, proxy in self.names["rules"]._rules.items() if proxy.rule.name in planned}

    @property
    def planned_outputs(self) -> set[Path]:
        """Of the jobs that are yet to run."""
        return {Path(name) for job in self.workflow.dag.needrun_jobs() for name in job.output}

    @property
    def wanted_outputs(self) -> set[Path]:
        """Of every job that leads to the targets, up to date or not."""
        return {Path(name) for job in self.workflow.dag.jobs for name in job.output}

    def keep_hooks(self) -> None:
        """Snakemake ignores a module's `onstart`, `onsuccess` and `onerror`. A parent's own still replace them."""
        for name in ("onstart", "onsuccess", "onerror"):
            if getattr(self.workflow, f"_{name}").__name__ == "<lambda>":
                setattr(self.workflow, f"_{name}", self.names[name].func)

    def limit(self, resource: str, most: int) -> None:
        """Unless `--resources` does."""
        if resource not in self.workflow.global_resources:
            self.workflow.register_resource(resource, most)

    def clear_locks(self) -> None:
        shutil.rmtree(".snakemake/locks", ignore_errors=True)

    def lighten_scheduler(self, keep_order: bool) -> None:
        """Left alone, Snakemake's own time in a local run grows with the square of the samples.

        The public options would, from the workflow's profile, also lift the limits that protect a cluster.
        """
        if not self.workflow.local_exec:
            return
        scheduler, limit = self.workflow.scheduler, self.workflow.scheduling_settings.max_jobs_per_timespan
        # No job starts as fast as the default limit, but its timers pile up, each waking the scheduler.
        if limit and limit.max_jobs / limit.timespan >= 100:
            scheduler.job_rate_limiter = None
        # It weighs every waiting job whenever one ends.
        if not keep_order:
            scheduler.subsample = scheduler.subsample or 32 + 2 * self.cores


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: changes(before[key], value)
        if isinstance(value, Mapping) and isinstance(before.get(key), Mapping)
        else value
        for key, value in after.items()
        if key not in before or before[key] != value
    }


def run_snakemake(arguments: list[str]) -> int | str | None:
    """In this process, which saves importing everything twice. Returns the exit status or message."""
    with long_lived():
        from snakemake.cli import main
    with chdir(os.curdir):
        try:
            main(arguments)
        except SystemExit as stop:
            return stop.code
    return 0
