"""The jobs that write the report's sections, the tables that gather every analysis, and the page."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from bloodmark.audit.result import worst_first
from bloodmark.biomarkers.table import COLUMNS as BIOMARKER_COLUMNS
from bloodmark.differential.biomarkers import with_tests
from bloodmark.differential.table import COLUMNS as DIFFERENTIAL_COLUMNS
from bloodmark.display.section import Section, kept_tables
from bloodmark.io.tsv import write_tsv
from bloodmark.paths import file_name
from bloodmark.report.page import conclusions, load_sections, render, summary_text
from bloodmark.report.registry import SECTIONS
from bloodmark.results import AnalysisResults, Results, StudyResults
from bloodmark.validation.metrics import SCORE_COLUMNS, stacked


def describe_analysis(folder: Path, after: str, **given: Any) -> None:
    results = AnalysisResults(**given)
    write_sections(results, after, folder, results.analysis.name)


def describe_study(folder: Path, after: str, **given: Any) -> None:
    write_sections(StudyResults(**given), after, folder, None)


def write_sections(results: Results, after: str, folder: Path, analysis: str | None) -> None:
    for name, section in SECTIONS.items():
        if section.function and section.after == after:
            with Section(folder / name, name, analysis, results.simulated) as part:
                resolve_name(f"bloodmark.{section.function}")(results, part)


def gather_scores(
    scores: list[Path], analyses: list[str], protocols: Sequence[Path] = (), **tables: Path
) -> None:
    """Each of `tables` is named as in an analysis's scores, or is `protocol_metrics`."""
    if path := tables.pop("protocol_metrics", None):
        columns = ["analysis", "model", "protocol", *SCORE_COLUMNS]
        write_tsv(stacked(map(pd.read_parquet, protocols), columns), path)
    for name, path in tables.items():
        parts = {
            analysis: pd.read_parquet(f / f"{name}.parquet")
            for analysis, f in zip(analyses, scores, strict=True)
        }
        table = pd.concat(parts, names=["analysis", None]).reset_index(level=0)
        hidden = ["group"] if name == "predictions" else ["group", "repeat"]
        write_tsv(table.drop(columns=hidden, errors="ignore"), path)


def gather_findings(
    sections: list[Path],
    audit: Path,
    leaky: Path,
    biomarkers: Path,
    differential: Path,
    panels: Path | None = None,
) -> None:
    if panels:
        write_tsv(kept_tables(sections, "panels"), panels)
    write_tsv(worst_first(kept_tables(sections, "audit")), audit)
    leaky_columns = ["analysis", "model", "metric", "leaky", "honest", "gap"]
    write_tsv(kept_tables(sections, "leaky_metrics").reindex(columns=leaky_columns), leaky)
    tests = kept_tables(sections, "differential").reindex(columns=["analysis", *DIFFERENTIAL_COLUMNS])
    write_tsv(tests, differential)
    ranked = kept_tables(sections, "biomarkers").reindex(columns=["analysis", *BIOMARKER_COLUMNS])
    write_tsv(with_tests(ranked, tests), biomarkers)


def write_report(
    sections: list[Path], page: Path, figures: Path, tables: Path, summary: Path, config: dict[str, Any]
) -> None:
    parts = load_sections(sections, list(config["analyses"]))
    export_blocks(parts, figures, tables)
    ends = conclusions(kept_tables(sections, "headline"), worst_first(kept_tables(sections, "audit")))
    inferred = list(kept_tables(sections, "inferred").get("sentence", []))
    page.write_text(render(config, ends, inferred, parts), encoding="utf-8")
    summary.write_text(summary_text(ends, inferred, config["simulate"] is not None), encoding="utf-8")


def export_blocks(parts: list[dict[str, Any]], figures: Path, tables: Path) -> None:
    """Copy each figure and table to where users look, as ANALYSIS.NAME."""
    targets = {"figure": figures, "table": tables}
    for target in targets.values():
        target.mkdir(exist_ok=True)
    for part in parts:
        prefix = f"{file_name(part['analysis'])}." if part["analysis"] else ""
        for block in part["blocks"]:
            if block["type"] in targets:
                block["path"] = f"{targets[block['type']]}/{prefix}{block['file']}"
                for suffix in (".tsv", ".png", ".pdf") if block["type"] == "figure" else (".tsv",):
                    shutil.copyfile(block["folder"] / f"{block['file']}{suffix}", block["path"] + suffix)
