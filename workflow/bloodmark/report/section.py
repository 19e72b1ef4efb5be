"""A part of the report as plain data in a folder. Any job can write one; the page puts them together."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloodmark.paths import RESOURCES, file_name
from bloodmark.tsv import write_tsv

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Section:
    """Use as a context manager. All text is plain: the page escapes it. An empty section is not shown."""

    def __init__(self, folder: Path, title: str, analysis: str | None = None, simulated: bool = False):
        self.folder = folder
        self.simulated = simulated
        self.blocks: list[dict[str, Any]] = []
        self.contents = {"title": title, "analysis": analysis, "blocks": self.blocks}

    def __enter__(self) -> Section:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        if error is None:
            (self.folder / "section.json").write_text(json.dumps(self.contents))

    def text(self, text: str) -> None:
        self.blocks.append({"type": "text", "text": text})

    def verbatim(self, text: str, caption: str) -> None:
        self.blocks.append({"type": "verbatim", "text": text, "caption": caption})

    def links(self, targets: dict[str, str], caption: str) -> None:
        """Link texts, each to a path relative to the report."""
        self.blocks.append({"type": "links", "targets": targets, "caption": caption})

    def table(self, name: str, table: pd.DataFrame, caption: str, shown: int = 20) -> None:
        """The page shows the first rows; `tables/` gets them all."""
        write_tsv(table, self.folder / f"{file_name(name)}.tsv")
        head = json.loads(table.head(shown).to_json(orient="split", index=False, double_precision=15))
        self.blocks.append(
            {"type": "table", "file": file_name(name), "caption": caption, "rows": len(table), **head}
        )

    @contextmanager
    def figure(
        self, name: str, data: pd.DataFrame, caption: str, size: tuple[float, float] = (7, 4)
    ) -> Iterator[Figure]:
        """A figure to draw on, which reaches `figures/` as PNG and PDF with `data` as its TSV."""
        from matplotlib import style
        from matplotlib.figure import Figure

        stem = self.folder / file_name(name)
        with style.context(RESOURCES / "figures.mplstyle"):
            figure = Figure(figsize=size, layout="constrained")
            yield figure
            if self.simulated:
                figure.supxlabel("Simulated data", x=0.995, ha="right", color="#a04000", fontsize=8)
            figure.savefig(f"{stem}.png")
            figure.set_layout_engine("none")  # laid out once, for both formats
            figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        write_tsv(data, Path(f"{stem}.tsv"))
        self.blocks.append({"type": "figure", "file": stem.name, "caption": caption})


def shortened(name: str, most: int = 30) -> str:
    """Cut in the middle, since names often differ only at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
