"""The last job: the page, and the tables that gather every analysis."""

import json
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.paths import file_name
from bloodmark.report.page import conclusions, load_sections, render, summary_text
from bloodmark.tsv import write_tsv


def write_report(
    results: list[Path],
    sections: list[Path],
    audit: Path,
    page: Path,
    figures: Path,
    tables: Path,
    summary: Path,
    config: dict[str, Any],
    positions: list[int],
) -> None:
    words = [json.loads((folder / "words.json").read_text()) for folder in results]
    names = [entry["analysis"] for entry in words]
    gather_tables(dict(zip(names, results, strict=True)), page.parent)
    parts = load_sections(sections, positions, names)
    export_blocks(parts, figures, tables)
    ends = conclusions(words, json.loads(audit.read_text()))
    page.write_text(render(config, ends, parts), encoding="utf-8")
    summary.write_text(summary_text(ends, config["simulate"] is not None), encoding="utf-8")


def gather_tables(results: dict[str, Path], folder: Path) -> None:
    for name in ("metrics", "predictions", "test_metrics", "test_predictions"):
        parts = {analysis: pd.read_parquet(place / f"{name}.parquet") for analysis, place in results.items()}
        table = pd.concat(parts, names=["analysis", None]).reset_index(level=0)
        if name.startswith("test_") and table.empty:
            (folder / f"{name}.tsv").unlink(missing_ok=True)
        else:
            write_tsv(
                table.drop(columns="repeat", errors="ignore") if name.startswith("test_") else table,
                folder / f"{name}.tsv",
            )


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
                    shutil.copyfile(part["folder"] / f"{block['file']}{suffix}", block["path"] + suffix)
