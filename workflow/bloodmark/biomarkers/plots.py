"""Features' values by class: a plot for each, and a heat map."""

import math
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from bloodmark.display.section import Section
from bloodmark.kinds.genotypes import COPIES
from bloodmark.wording import shortened

ACROSS = 4
LONGEST_TITLE = 44  # room for an isomiR's whole name


def draw_distributions(
    part: Section, name: str, subjects: pd.DataFrame, titles: list[str], units: list[str], caption: str
) -> None:
    """`subjects` is indexed by label and subject, with a column for each plot."""
    classes = subjects.index.unique("label").tolist()
    across = min(ACROSS, len(titles))
    down = math.ceil(len(titles) / across)
    colours = [f"C{x}" for x in range(len(classes))]
    jitter = np.random.default_rng(0)
    with part.figure(
        name, subjects.reset_index(allow_duplicates=True), caption, (2.3 * across, 2.2 * down)
    ) as figure:
        for place, (feature, title, unit) in enumerate(zip(subjects, titles, units, strict=True), start=1):
            axes = figure.add_subplot(down, across, place)
            by_class = [subjects.loc[label, feature].dropna() for label in classes]
            if unit == COPIES:
                axes.bar(range(len(classes)), [(own >= 1).mean() for own in by_class], color=colours)
            else:
                for x, own in enumerate(by_class):
                    axes.plot(
                        x + jitter.uniform(-0.25, 0.25, len(own)), own, ".", color=colours[x], alpha=0.6
                    )
                    axes.plot([x - 0.35, x + 0.35], [own.median()] * 2, color="black")
            ticks = [shortened(label, 12) for label in classes]
            axes.set_xticks(range(len(classes)), ticks, rotation=0 if len("".join(ticks)) < 20 else 45)
            axes.locator_params(axis="y", nbins=4)
            axes.set_title(fill(shortened(title, LONGEST_TITLE), 24), fontsize=8.5)
            axes.set_ylabel("Share who carry it" if unit == COPIES else unit)


def draw_heat_map(
    part: Section, name: str, values: pd.DataFrame, titles: list[str], scale: str, caption: str
) -> None:
    """`values` is indexed by label first, in order. A `scale` of "z-score" is centred on 0."""
    codes, classes = pd.factorize(values.index.get_level_values("label"))
    colours = {"cmap": "RdBu_r", "vmin": -3, "vmax": 3} if scale == "z-score" else {"cmap": "viridis"}
    height = 0.19 * len(titles)
    with part.figure(name, values.reset_index(allow_duplicates=True), caption, (8, height + 1.3)) as figure:
        bar, body = figure.subplots(2, sharex=True, height_ratios=[0.15, height])
        bar.imshow(
            [codes],
            aspect="auto",
            cmap=ListedColormap([f"C{x}" for x in range(len(classes))]),
            interpolation="none",
        )
        bar.set_axis_off()
        body.set_facecolor("0.75")
        image = body.imshow(values.T.to_numpy(dtype=float), aspect="auto", interpolation="nearest", **colours)
        body.set_yticks(range(len(titles)), [shortened(title, LONGEST_TITLE) for title in titles], fontsize=8)
        body.set(xticks=[], xlabel="Subjects")
        figure.colorbar(image, ax=body, label=scale, fraction=0.03, pad=0.02)
        keys = [Patch(color=f"C{x}", label=shortened(label)) for x, label in enumerate(classes)]
        figure.legend(handles=keys, loc="outside upper center", ncols=min(len(classes), 5))
