"""Whether repeated samples of one subject lie together, before and after batch correction."""

import warnings

import numpy as np
import pandas as pd
from matplotlib import rc_context
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from bloodmark.display.pca import space_out
from bloodmark.display.section import Section
from bloodmark.wording import shortened

MAX_LEAVES, LONGEST_NAME = 60, 14
MIN_FEATURES = 3


def spearman_distances(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """1 - correlation, from each of these rows to every row."""
    ranks = np.array([rankdata(row) - (len(row) + 1) / 2 for row in matrix], np.float32)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    return np.maximum(1 - ranks[rows] @ ranks.T, 0)


def show_replicates(section: Section, stages: dict[str, np.ndarray], sheet: pd.DataFrame) -> None:
    samples, groups = (sheet[column].to_numpy(dtype=str) for column in ("sample", "group"))
    repeated = np.flatnonzero(sheet["group"].duplicated(keep=False))
    if len(repeated) == 0 or min(matrix.shape[1] for matrix in stages.values()) < MIN_FEATURES:
        return
    repeated = repeated[np.argsort(groups[repeated], kind="stable")]
    leaves = repeated[:MAX_LEAVES]
    tables, trees = {}, {}
    for stage, matrix in stages.items():
        distances = spearman_distances(matrix, repeated)
        trees[stage] = linkage(squareform(distances[: len(leaves), leaves], checks=False), "single")
        distances[np.arange(len(repeated)), repeated] = np.inf
        nearest = distances.argmin(axis=1)
        tables[stage] = pd.DataFrame(
            {
                "stage": stage,
                "sample": samples[repeated],
                "subject": groups[repeated],
                "nearest": samples[nearest],
                "distance": distances.min(axis=1),
                "same_subject": groups[nearest] == groups[repeated],
            }
        )
    together = [
        f"{table['same_subject'].sum()} of {len(repeated)}" + (f" {stage}" if len(stages) > 1 else "")
        for stage, table in tables.items()
    ]
    caption = (
        f"Samples of one subject should be alike. The closest sample in the cohort is from the same subject for "
        f"{' and '.join(together)} (blue; orange if not). Single-linkage clustering of "
        f"{'the first ' if len(leaves) < len(repeated) else ''}{len(leaves)} samples, each named by its subject."
    )
    names = [shortened(groups[row], LONGEST_NAME) for row in leaves]
    size = (max(5.5, min(8.5, 1 + 0.2 * len(leaves))), 2.1 * len(stages))
    with section.figure("replicate_clustering", pd.concat(tables.values()), caption, size=size) as figure:
        space_out(figure)
        for axes, stage in zip(figure.subplots(len(stages), squeeze=False)[:, 0], stages, strict=True):
            style = {"leaf_font_size": 7, "leaf_rotation": 90, "link_color_func": lambda _: "#555555"}
            with (
                rc_context({"lines.linewidth": 0.8}),
                warnings.catch_warnings(action="ignore", category=UserWarning),
            ):
                # Exact copies give a tree of no height, which matplotlib remarks on.
                order = dendrogram(trees[stage], labels=names, ax=axes, **style)["leaves"]
            for text, leaf in zip(axes.get_xticklabels(), order, strict=True):
                text.set_color("C0" if tables[stage]["same_subject"][leaf] else "C1")
            axes.set(title=stage.capitalize() if len(stages) > 1 else "", ylabel="1 - Spearman's r")
            axes.spines["bottom"].set_visible(False)
