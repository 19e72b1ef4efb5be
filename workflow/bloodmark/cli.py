"""The `bloodmark` command. It builds a config and starts the same Snakefile that `snakemake` would."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bloodmark.errors import InputError
from bloodmark.paths import ROOT
from bloodmark.runtime import lifecycle
from bloodmark.runtime.launch import run_workflow
from bloodmark.runtime.runner import long_lived
from bloodmark.settings.archive import ArchiveSettings
from bloodmark.settings.loading import gather, merged, parse_assignments, validated
from bloodmark.settings.study import TABLE_KINDS


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="bloodmark", description=sys.modules["bloodmark"].__doc__)
    top.add_argument("--version", action="store_true", help="print the version")
    commands = top.add_subparsers(metavar="COMMAND")

    def command(name: str, action: Any, about: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about)
        added.set_defaults(action=action)
        added.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="set a dotted config key"
        )
        return added

    study = command("run", run, "Run a study. Arguments after -- go to Snakemake.")
    study.add_argument("--config", type=Path, action="append", default=[], help="the study's YAML file")
    demo = command("demo", run, "Run a small simulated study.")
    demo.set_defaults(config=[lifecycle.DEFAULT_CONFIG], samples=None, table=None, kind=None)
    start = command("init", init, "Write a sheet and a config for public accessions.")
    start.add_argument("accessions", nargs="+", metavar="ACCESSION", help="a BioProject, SRP, GSE or run")
    start.add_argument("--out", type=Path, required=True, help="the folder to write them in")
    apply = command("predict", predict, "Classify new samples with a saved model.")
    apply.add_argument("--out", type=Path, required=True, help="the TSV file to write")
    adapt = command("recalibrate", recalibrate, "Fit a saved model's intercepts to labelled local samples.")
    adapt.add_argument("--out", type=Path, required=True, help="the folder of the new model")
    for each in (apply, adapt):
        each.add_argument("model", type=Path, help="DIR/models/ANALYSIS/MODEL")
    for each in (study, apply, adapt):
        each.add_argument("--samples", required=each is not study, help="the sample sheet")
        each.add_argument(
            "--table", action="append", help="a table of measurements; repeat it to merge several"
        )
        each.add_argument("--kind", choices=TABLE_KINDS, help="what the table holds")
    for each in (study, demo):
        each.add_argument("--models", help="comma-separated model names (default: auto)")
        each.add_argument(
            "--until",
            choices=["features", "counts"],
            help="stop at the feature matrix, or at the counts of small RNAs; needs no labels",
        )
        each.add_argument("--out", help="the output folder (default: results)")
    for each in (study, demo, apply, adapt):
        each.add_argument("--cores", type=int, help="how many cores to use (default: all)")
    return top


def find_config(path: Path) -> Path:
    """The user's file, else the shipped one of that name, such as config/papers/pbmc.yaml."""
    return ROOT / path if not path.exists() and (ROOT / path).is_file() else path


def run(options: argparse.Namespace, extra: list[str]) -> None:
    given = {key: value for key in ("samples", "table", "kind", "out") if (value := getattr(options, key))}
    if options.models:
        given["models"] = [name.strip() for name in options.models.split(",")]
    config = gather(
        map(find_config, options.config), merged(parse_assignments(options.set), given), Path.cwd()
    )
    run_workflow(config, options.until or "all", options.cores, extra)
    if not extra:
        lifecycle.announce(Path(config["out"]).resolve(), not options.until)


def init(options: argparse.Namespace, extra: list[str]) -> None:
    from bloodmark.archive.init import init_study

    changes = parse_assignments(options.set)
    if changes.keys() - {"archive"}:
        raise InputError(
            "init takes only `--set archive.KEY=VALUE`. Put other keys in the config that it writes."
        )
    init_study(options.accessions, options.out, validated(ArchiveSettings, changes.get("archive", {})))


def predict(options: argparse.Namespace, extra: list[str]) -> None:
    with long_lived():
        from bloodmark import prediction

    prediction.check_destination(options.out, [options.samples, *(options.table or [])])
    settings = parse_assignments(options.set) | ({"kind": options.kind} if options.kind else {})
    result = prediction.predict(options.model, options.samples, options.table, settings, options.cores)
    print(prediction.write_prediction(result, options.out))


def recalibrate(options: argparse.Namespace, extra: list[str]) -> None:
    with long_lived():
        from bloodmark import recalibration

    settings = parse_assignments(options.set) | ({"kind": options.kind} if options.kind else {})
    given = (options.model, options.samples, options.out, options.table)
    print(recalibration.recalibrate(*given, settings, options.cores))


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    own = words.index("--") if "--" in words else len(words)
    top = parser()
    options = top.parse_args(words[:own])
    if options.version:
        from importlib.metadata import version

        print(f"bloodmark {version('bloodmark')}")
    elif "action" not in options:
        top.error("name a command; `bloodmark demo --out DIR` is a good start")
    else:
        with lifecycle.plain_errors():
            options.action(options, words[own + 1 :])
