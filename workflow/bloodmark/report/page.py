"""The one self-contained page."""

import base64
import json
import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from jinja2 import Environment, StrictUndefined

from bloodmark.paths import RESOURCES

PACKAGES = {
    *("bloodmark", "snakemake", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn"),
    *("numba", "biopython", "keras"),
}
# Sections of the whole study that come before this position precede those of the analyses.
FIRST_RESULT = 30


def load_sections(folders: list[Path], positions: list[int], analyses: list[str]) -> list[dict[str, Any]]:
    """The sections with something to show. Where there are several analyses, each one's stay together."""
    parts = [
        json.loads((folder / "section.json").read_text()) | {"folder": folder, "position": position}
        for folder, position in zip(folders, positions, strict=True)
    ]

    def place(part: dict[str, Any]) -> int:
        if part["analysis"] is None:
            return -1 if part["position"] < FIRST_RESULT else len(analyses)
        return analyses.index(part["analysis"])

    parts = [part for part in parts if part["blocks"]]
    return sorted(parts, key=place) if len(analyses) > 1 else parts


def conclusions(words: list[dict[str, Any]], audit: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Each analysis's headline with the audit's findings. An `invalid` one takes the place of the score."""
    ends = []
    for entry in words:
        findings = [finding for finding in audit if finding["analysis"] == entry["analysis"]]
        by_level = {
            level: [f["message"] for f in findings if f["level"] == level]
            for level in ("invalid", "caution", "ok")
        }
        if by_level["invalid"]:
            entry = entry | {"headline": "This study cannot answer the question.", "scores": []}
        ends.append(entry | by_level)
    return ends


def summary_text(ends: list[dict[str, Any]], simulated: bool) -> str:
    lines = ["These data are simulated."] if simulated else []
    for end in ends:
        lines.append(f"{end['analysis']}: {end['headline']}")
        lines += [f"  {line}" for line in end["scores"]]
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


def embedded(path: str) -> str:
    return "data:image/png;base64," + base64.b64encode(Path(path).read_bytes()).decode()


def render(config: dict[str, Any], ends: list[dict[str, Any]], parts: list[dict[str, Any]]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(shown=shown, cell_class=cell_class, embedded=embedded, link=quote)
    versions = {name: found.version for found in distributions() if (name := found.name.lower()) in PACKAGES}
    return environment.from_string((RESOURCES / "report.html").read_text(encoding="utf-8")).render(
        title=config["title"],
        simulated=config["simulate"] is not None,
        ends=ends,
        parts=parts,
        settings=yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
        versions={"Python": platform.python_version()} | dict(sorted(versions.items())),
    )
