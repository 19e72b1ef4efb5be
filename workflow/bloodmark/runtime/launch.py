"""Starts the Snakefile on a config."""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bloodmark.errors import InputError
from bloodmark.paths import ROOT
from bloodmark.runtime.adapter import run_snakemake
from bloodmark.runtime.lifecycle import take_causes
from bloodmark.runtime.worker import start_worker, stop_worker
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study

PROFILES = ROOT / "workflow/profiles"


def snakemake_arguments(
    config: dict[str, Any], target: str, cores: int | None, extra: Sequence[str]
) -> list[str]:
    """Check the study and save its config. `config` holds absolute paths."""
    study = load_study(validated(StudyConfig, config))
    if study.label_error and target == "all":
        raise InputError(study.label_error)
    if target == "counts" and not study.has_reads:
        raise InputError(
            "--until counts counts small RNAs in reads, but this study has a table. Use --until features."
        )
    text = json.dumps(config, indent=2, ensure_ascii=False)
    # Named by content, so that a second command cannot change the config under a running one.
    saved = study.config.out / "logs" / f"config-{hashlib.sha256(text.encode()).hexdigest()[:12]}.yaml"
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text(text, encoding="utf-8")
    # A shipped profile can be given by its name alone.
    extra = [
        str(PROFILES / word)
        if before == "--profile" and not Path(word).exists() and (PROFILES / word).is_dir()
        else word
        for before, word in zip(["", *extra], extra, strict=False)
    ]
    return [
        target,
        *("--snakefile", str(ROOT / "Snakefile"), "--configfile", str(saved)),
        # Else Snakemake would keep its log in the current folder, which may be read-only.
        *("--directory", str(study.config.out)),
        *("--workflow-profile", str(PROFILES / "default")),
        *(("--cores", str(cores or "all")) if cores or "--profile" not in extra else ()),
        # Progress, without each job's list of files.
        *(extra or ("--quiet", "rules")),
    ]


def run_workflow(
    config: dict[str, Any], target: str, cores: int | None = None, extra: Sequence[str] = ()
) -> None:
    # Snakemake stops if it cannot write to the user's cache, which many clusters and containers do not allow.
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "snakemake"
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except (OSError, RuntimeError):
        os.environ["XDG_CACHE_HOME"] = str(Path(config["out"], ".snakemake", "cache"))
    # Started here, it imports its libraries while Snakemake starts.
    start_worker(analyses=target == "all")
    try:
        status = run_snakemake(snakemake_arguments(config, target, cores, extra))
    finally:
        stop_worker()
    if isinstance(status, str):
        sys.exit(status)
    if status:
        raise InputError(take_causes() or "Snakemake stopped; see its message above.")
