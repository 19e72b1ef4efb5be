"""Each contrast's effects against their p-values."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bloodmark.differential.table import SIGNIFICANT
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.wording import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PANELS, ACROSS, NAMED = 10, 2, 8
# More points than this make a PDF slow to write and to open.
MAX_VECTOR_POINTS = 2000
LABEL_SPACING = 0.055  # of the panel's height


def draw_volcano(part: Section, tests: pd.DataFrame, measure: str, caption: str) -> None:
    """`tests` has the smallest p-values first within each contrast."""
    panels = list(tests.groupby("contrast", sort=False))[:MAX_PANELS]
    across = min(ACROSS, len(panels))
    down = math.ceil(len(panels) / across)
    size = (7, 4.2) if len(panels) == 1 else (5 * across, 3.6 * down)
    with part.figure(
        "volcano", tests[["contrast", "feature", "name", "effect", "p", "fdr"]], caption, size
    ) as figure:
        for place, (contrast, own) in enumerate(panels, start=1):
            axes = figure.add_subplot(down, across, place, xlabel=measure, ylabel="-log10 p")
            axes.set_title(shortened(str(contrast), 50))
            draw_panel(axes, own.assign(height=-np.log10(own["p"].clip(lower=1e-300))), len(panels) == 1)


def draw_panel(axes: "Axes", tests: pd.DataFrame, alone: bool) -> None:
    clear, up = tests["fdr"] <= SIGNIFICANT, tests["effect"] > 0
    many = len(tests) > MAX_VECTOR_POINTS
    for chosen, colour in ((~clear, "0.7"), (clear & ~up, "C0"), (clear & up, "C1")):
        points = tests[chosen]
        axes.plot(points["effect"], points["height"], ".", color=colour, ms=3 if many else 5, rasterized=many)
    reach, top = 1.05 * tests["effect"].abs().max() or 1, 1.08 * max(tests["height"].max(), 2)
    # The names stand in margins beside the points, so that they hide none.
    width = reach * (1.9 if clear.any() else 1)
    axes.set(xlim=(-width, width), ylim=(0, top))
    axes.locator_params(nbins=5)
    axes.axvline(0, **CHANCE_LINE)
    for rising, side in tests[clear].head(NAMED).groupby(up):
        level = top
        for name, effect, height in side[["name", "effect", "height"]].itertuples(index=False):
            level = min(height, level - LABEL_SPACING * top)
            edge = reach if rising else -reach
            if level > 0:
                axes.plot([effect, edge], [height, level], color="0.6", linewidth=0.4, zorder=1)
                align = "left" if rising else "right"
                axes.text(
                    edge, level, shortened(name, 28 if alone else 19), fontsize=6.5, ha=align, va="center"
                )
