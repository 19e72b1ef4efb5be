"""The one self-contained page."""

import base64
import json
import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import yaml
from jinja2 import Environment, StrictUndefined

from bloodmark.audit.registry import CHECKS
from bloodmark.audit.result import WORST_FIRST
from bloodmark.paths import RESOURCES
from bloodmark.report.registry import SECTIONS

PACKAGES = {
    *("bloodmark", "snakemake", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn"),
    *("numba", "biopython", "keras"),
}
# Where there are several analyses, the whole study's sections up to this one come before theirs.
FIRST_RESULT = "structure"


def load_sections(folders: list[Path], analyses: list[str]) -> list[dict[str, Any]]:
    """The sections with something to show. Where there are several analyses, each one's stay together."""
    order = list(SECTIONS)
    files = [path for folder in folders for path in folder.glob("*/section.json")]
    written = [json.loads(path.read_text()) | {"folder": path.parent} for path in files]
    parts: dict[tuple[str, str | None], dict[str, Any]] = {}
    for each in sorted(written, key=lambda each: (order.index(each["name"]), each["place"])):
        key = each["name"], each["analysis"]
        part = parts.setdefault(key, each | vars(SECTIONS[each["name"]]) | {"blocks": []})
        part["blocks"] += [block | {"folder": each["folder"]} for block in each["blocks"]]

    def place(part: dict[str, Any]) -> int:
        if part["analysis"] is None:
            return -1 if order.index(part["name"]) < order.index(FIRST_RESULT) else len(analyses)
        return analyses.index(part["analysis"])

    shown = [part for part in parts.values() if part["blocks"]]
    return sorted(shown, key=place) if len(analyses) > 1 else shown


def conclusions(headlines: pd.DataFrame, audit: pd.DataFrame) -> list[dict[str, Any]]:
    """Each analysis's headline with the audit's findings. An `invalid` one takes the place of every score."""
    ends = []
    for end in headlines.to_dict("records"):
        findings = audit[audit["analysis"] == end["analysis"]]
        invalid = set(findings["check"][findings["level"] == "invalid"])
        if invalid - {"test_split"}:
            end |= {"headline": "This study cannot answer the question.", "scores": []}
            findings = findings[[not CHECKS[name].about_score for name in findings["check"]]]
        elif invalid:
            end["headline"] += " The test split cannot confirm that."
            findings = findings[findings["check"] != "test_calls"]
        else:
            end["headline"] += end["tested"]
        ends.append(
            end | {level: findings["message"][findings["level"] == level].tolist() for level in WORST_FIRST}
        )
    return ends


def summary_text(ends: list[dict[str, Any]], inferred: list[str], simulated: bool) -> str:
    lines = ["These data are simulated."] if simulated else []
    lines += [f"Inferred: {line}" for line in inferred]
    for end in ends:
        lines.append(f"{end['analysis']}: {end['headline']}")
        lines += [f"  {line}" for line in end["scores"]]
        lines += [f"  Inferred: {line}" for line in end["inferred"]]
        lines += [
            f"  {level.capitalize()}: {message}" for level in ("invalid", "caution") for message in end[level]
        ]
    return "\n".join(lines) + "\n"


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)


def cell_class(value: object) -> str:
    if isinstance(value, int | float):
        return "number"
    if re.fullmatch(r"-?[\d.]+ \(\S+ to \S+\)", shown(value)):
        return "interval"
    return "long" if len(shown(value)) > 40 else "short"


def holds_numbers(rows: list[list[object]], column: int) -> bool:
    """Whether the column's header belongs on the right, above its cells."""
    return any(cell_class(row[column]) == "number" for row in rows)


def embedded(path: str) -> str:
    return "data:image/png;base64," + base64.b64encode(Path(path).read_bytes()).decode()


def render(
    config: dict[str, Any], ends: list[dict[str, Any]], inferred: list[str], parts: list[dict[str, Any]]
) -> str:
    return render_page(config["title"], config["simulate"] is not None, config, ends, inferred, parts)


def render_page(
    title: str,
    simulated: bool,
    settings: dict[str, Any],
    ends: list[dict[str, Any]],
    inferred: list[str],
    parts: list[dict[str, Any]],
    command: str = "run",
) -> str:
    """Only a run's page has `figures/` and `tables/` beside it to link to."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(
        shown=shown, cell_class=cell_class, holds_numbers=holds_numbers, embedded=embedded, link=quote
    )
    versions = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    return environment.from_string((RESOURCES / "report.html").read_text(encoding="utf-8")).render(
        title=title,
        simulated=simulated,
        command=command,
        ends=ends,
        inferred=inferred,
        parts=parts,
        settings=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
        versions={"Python": platform.python_version()} | dict(sorted(versions.items())),
    )
