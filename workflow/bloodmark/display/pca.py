"""Principal components of the samples, coloured by what might explain them."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.utils.extmath import randomized_svd

from bloodmark.display.characteristics import described_rows
from bloodmark.display.section import Section
from bloodmark.validation.cohort import Cohort
from bloodmark.wording import shortened

COMPONENTS = ["PC1", "PC2", "PC3"]
COLOURED = {"batch": "batch", "age": r"age(\b|_).*", "sex": r"sex|gender|(is_?)?(fe)?male"}
MARKERS = {"train": "o", "test": "^"}
WIDTHS = {1: 5.5, 2: 8.5, 3: 11.5}  # inches, by the number of panels across
UNKNOWN = "#c8c8c8"
CYCLE_COLOURS, MAX_IN_LEGEND, LONGEST_LEGEND = 8, 12, 24


@dataclass(frozen=True)
class Projection:
    stage: str
    scores: np.ndarray  # rows x 3
    shares: np.ndarray  # of the training rows' variance

    def title(self, component: int) -> str:
        return f"{COMPONENTS[component]} ({self.shares[component]:.0%})"


def project(stage: str, matrix: np.ndarray, training: np.ndarray) -> Projection:
    """The components of the rows where `training` is true, with every row placed on them."""
    centred = matrix - matrix[training].mean(axis=0)
    fitted = centred[training]
    _, lengths, axes = randomized_svd(fitted, min(len(COMPONENTS), *fitted.shape), random_state=0)
    scores, shares = np.zeros((len(matrix), len(COMPONENTS))), np.zeros(len(COMPONENTS))
    scores[:, : len(axes)] = centred @ axes.T
    shares[: len(axes)] = lengths**2 / (np.square(fitted).sum(dtype=float) or 1)
    return Projection(stage, scores, shares)


def colourings(sheet: pd.DataFrame, covariates: pd.DataFrame) -> dict[str, pd.Series]:
    """Class, batch, age and sex, where the sheet has them."""
    found = {"class": sheet["label"]}
    for name, pattern in COLOURED.items():
        columns = [column for column in covariates if re.fullmatch(pattern, column, re.IGNORECASE)]
        if columns and covariates[columns[0]].nunique() > 1:
            found[name] = covariates[columns[0]]
    return found


def show_pca(
    section: Section, name: str, projections: list[Projection], cohort: Cohort, caption: str
) -> None:
    """A panel for each colouring of each projection of the training rows, then the test rows."""
    sheet, covariates = described_rows(cohort)
    coloured = colourings(sheet, covariates)
    panels = [(projection, title) for title in coloured for projection in projections]
    across = 3 if len(panels) == 3 else min(2, len(panels))
    down = math.ceil(len(panels) / across)
    described = pd.DataFrame({"sample": sheet["sample"], "split": sheet["split"], **coloured})
    points = pd.concat(
        described.assign(stage=each.stage, **dict(zip(COMPONENTS, each.scores.T, strict=True)))
        for each in projections
    )
    if (sheet["split"] == "test").any():
        caption += " Triangles are test samples, placed on the training samples' components."
    if any(values.isna().any() for values in coloured.values()):
        caption += " Grey is unknown."
    with section.figure(name, points, caption, size=(WIDTHS[across], 0.4 + 2.9 * down)) as figure:
        space_out(figure)
        for index, (projection, title) in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, index)
            scatter(axes, projection, coloured[title], sheet["split"], keyed=projection is projections[-1])
            levels = 0 if coloured[title].dtype.kind == "f" else coloured[title].nunique()
            unkeyed = f" ({levels} in all)" if levels > MAX_IN_LEGEND else ""
            axes.set_title(f"By {title}{unkeyed}" + (f", {projection.stage}" if len(projections) > 1 else ""))


def space_out(figure: Figure) -> None:
    """Keeps each panel's title and labels clear of its neighbours'."""
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.05)


def palette(levels: list[str]) -> dict[str, object]:
    if len(levels) <= CYCLE_COLOURS:
        return {level: f"C{index}" for index, level in enumerate(levels)}
    return dict(zip(levels, map(tuple, colormaps["turbo"](np.linspace(0, 1, len(levels)))), strict=True))


def add_key(axes: Axes, colours: dict[str, Any]) -> None:
    if len(colours) <= MAX_IN_LEGEND:
        handles = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours.values()]
        names = [shortened(name, LONGEST_LEGEND) for name in colours]
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handletextpad=0)


def scatter(axes: Axes, projection: Projection, values: pd.Series, splits: pd.Series, keyed: bool) -> None:
    numeric, known = values.dtype.kind == "f", values.notna().to_numpy()
    colours = {} if numeric else palette(sorted(values.dropna().unique()))
    x, y = projection.scores[:, :2].T
    size = float(np.clip(3000 / len(values), 4, 24))
    style: dict[str, Any] = {"linewidths": 0, "alpha": 0.8, "rasterized": len(values) > 1000}
    for split, marker in MARKERS.items():
        style["s"] = size if split == "train" else 1.6 * size  # a triangle covers less than a circle
        rows = (splits == split).to_numpy()
        axes.scatter(x[rows & ~known], y[rows & ~known], color=UNKNOWN, marker=marker, **style)
        # In the sheet's order, the last class would cover the others.
        mixed = np.random.default_rng(0).permutation(np.flatnonzero(rows & known))
        shown = values.iloc[mixed]
        if numeric:
            colour = {"c": shown, "vmin": values.min(), "vmax": values.max()}
        else:
            colour = {"color": [colours[level] for level in shown]}
        drawn = axes.scatter(x[mixed], y[mixed], marker=marker, **colour, **style)
    axes.set(xlabel=projection.title(0), ylabel=projection.title(1))
    if keyed and numeric:
        axes.figure.colorbar(drawn, cax=axes.inset_axes((1.04, 0.1, 0.04, 0.8)))
    elif keyed:
        add_key(axes, colours)


def explained_shares(projections: list[Projection], cohort: Cohort) -> pd.DataFrame:
    """How much of each component a colouring accounts for: R squared, adjusted for its number of levels."""
    rows, (sheet, covariates) = [], described_rows(cohort)
    for title, values in colourings(sheet, covariates).items():
        known = values.dropna()
        numeric = known.dtype.kind == "f"
        terms = 1 if numeric else known.nunique() - 1
        for projection in projections if len(known) > terms + 1 else ():
            scores = pd.DataFrame(projection.scores, sheet.index, COMPONENTS).loc[known.index]
            scores = scores.loc[:, scores.var() > 0]
            between = scores.groupby(known).transform("mean").var() / scores.var()
            r2 = scores.corrwith(known) ** 2 if numeric else between
            adjusted = (1 - (1 - r2) * (len(known) - 1) / (len(known) - 1 - terms)).clip(lower=0)
            rows.append({"variable": title, "stage": projection.stage, **adjusted.round(3)})
    table = pd.DataFrame(rows, columns=["variable", "stage", *COMPONENTS])
    return table if len(projections) > 1 else table.drop(columns="stage")


def show_centroids(section: Section, projection: Projection, sheet: pd.DataFrame) -> None:
    scores = pd.DataFrame(projection.scores, sheet.index, COMPONENTS)
    subjects = scores.groupby([sheet["split"], sheet["label"], sheet["group"]]).mean()
    classes = subjects.groupby(["split", "label"])
    centroids = classes.mean().join(classes.sem().add_suffix("_se")).reset_index()
    colours = palette(sorted(set(sheet["label"])))
    caption = "Each class's centroid on the first three components, with the standard error among subjects."
    if (sheet["split"] == "test").any():
        caption += " Triangles are the test split."
    with section.figure("class_centroids", centroids, caption, size=(8.5, 3.3)) as figure:
        space_out(figure)
        for axes, component in zip(figure.subplots(1, 2), (1, 2), strict=True):
            up = COMPONENTS[component]
            for row in centroids.fillna(0).to_dict("records"):
                style = {"fmt": MARKERS[row["split"]], "color": colours[row["label"]], "elinewidth": 0.8}
                axes.errorbar(row["PC1"], row[up], row[f"{up}_se"], row["PC1_se"], **style)
            axes.set(xlabel=projection.title(0), ylabel=projection.title(component))
        add_key(axes, colours)
