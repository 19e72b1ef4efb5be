"""A part of the report as plain data in a folder. Any job can write one; the page puts them together."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from bloodmark.io.tsv import write_tsv
from bloodmark.paths import RESOURCES, file_name
from bloodmark.validation.metrics import stacked

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHANCE_LINE: dict[str, Any] = {"linestyle": "--", "color": "0.6", "linewidth": 1}


class Section:
    """Use as a context manager. All text is plain: the page escapes it. An empty section is not shown.

    `name` is its key among the report's sections. Several that share one are joined in the order of `place`.
    """

    def __init__(
        self, folder: Path, name: str, analysis: str | None = None, simulated: bool = False, place: int = 0
    ):
        self.folder = folder
        self.analysis = analysis
        self.simulated = simulated
        self.blocks: list[dict[str, Any]] = []
        self.contents = {"name": name, "place": place, "analysis": analysis, "blocks": self.blocks}

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        if error is None:
            (self.folder / "section.json").write_text(json.dumps(self.contents))

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Leave a table for later jobs, led by the analysis's name."""
        table.assign(analysis=self.analysis)[["analysis", *table.columns]].to_parquet(
            self.folder / f"{name}.parquet"
        )

    def method(self, topic: str, sentence: str) -> None:
        """Leave a sentence for the Methods paragraph."""
        self.keep("methods", pd.DataFrame({"topic": [topic], "sentence": [sentence]}))

    def heading(self, text: str) -> None:
        self.blocks.append({"type": "heading", "text": text})

    def text(self, text: str) -> None:
        self.blocks.append({"type": "text", "text": text})

    def verbatim(self, text: str, caption: str) -> None:
        self.blocks.append({"type": "verbatim", "text": text, "caption": caption})

    def links(self, targets: dict[str, str], caption: str) -> None:
        """Link texts, each to a path relative to the report."""
        self.blocks.append({"type": "links", "targets": targets, "caption": caption})

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        shown: int = 20,
        folded: bool = False,
        on_page: pd.DataFrame | None = None,
    ) -> None:
        """The page shows the first rows, after a click if the table is `folded`; `tables/` gets them all.

        `on_page` has the same rows, in columns that are easier to read.
        """
        write_tsv(table, self.folder / f"{file_name(name)}.tsv")
        rows = (table if on_page is None else on_page).head(shown)
        head = json.loads(rows.to_json(orient="split", index=False, double_precision=15))
        self.blocks.append(
            {"type": "table", "file": file_name(name), "caption": caption, "rows": len(table), **head}
            | {"folded": folded}
        )

    @contextmanager
    def figure(
        self, name: str, data: pd.DataFrame, caption: str, size: tuple[float, float] = (7, 4)
    ) -> Iterator["Figure"]:
        """A figure to draw on, which reaches `figures/` as PNG and PDF with `data` as its TSV."""
        from matplotlib import style
        from matplotlib.figure import Figure

        stem = self.folder / file_name(name)
        with style.context(RESOURCES / "figures.mplstyle"):
            figure = Figure(figsize=size, layout="constrained")
            yield figure
            if self.simulated:
                figure.supxlabel("Simulated data", x=0.995, ha="right", color="#a04000", fontsize=8)
            # While a figure has a layout engine, each format is drawn twice.
            if layout := figure.get_layout_engine():
                layout.execute(figure)
            figure.set_layout_engine(None)
            figure.savefig(f"{stem}.png")
            figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        write_tsv(data, Path(f"{stem}.tsv"))
        self.blocks.append({"type": "figure", "file": stem.name, "caption": caption})


def kept_tables(folders: Iterable[Path], name: str) -> pd.DataFrame:
    """What the sections in these folders kept under one name."""
    paths = [path for folder in folders for path in sorted(folder.glob(f"*/{name}.parquet"))]
    return stacked(map(pd.read_parquet, paths))
