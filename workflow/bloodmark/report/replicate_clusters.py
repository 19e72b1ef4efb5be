"""Whether repeated samples of one subject lie together, before and after batch correction."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from bloodmark.report.section import Section

MOST_LEAVES = 60
FEWEST_FEATURES = 3


def spearman_distances(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """1 - correlation, from each of these rows to every row."""
    ranks = np.array([rankdata(row) - (len(row) + 1) / 2 for row in matrix], np.float32)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    return np.maximum(1 - ranks[rows] @ ranks.T, 0)


def show_replicates(section: Section, stages: dict[str, np.ndarray], sheet: pd.DataFrame) -> None:
    samples, groups = (sheet[column].to_numpy(dtype=str) for column in ("sample", "group"))
    repeated = np.flatnonzero(sheet["group"].duplicated(keep=False))
    if len(repeated) == 0 or min(matrix.shape[1] for matrix in stages.values()) < FEWEST_FEATURES:
        return
    repeated = repeated[np.argsort(groups[repeated], kind="stable")]
    leaves = repeated[:MOST_LEAVES]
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
    paired = " and ".join(f"{table['same_subject'].sum()} {stage}" for stage, table in tables.items())
    caption = (
        f"Single-linkage clustering of {'the first ' * (len(leaves) < len(repeated))}{len(leaves)} samples whose "
        f"subject has several. Of {len(repeated)} such samples, those nearer to one of their own subject than to "
        f"any other sample in the cohort (in blue) number {paired}."
    )
    size = (4.25 * len(stages) + 1, 1.2 + 0.14 * len(leaves))
    with section.figure("replicate_clustering", pd.concat(tables.values()), caption, size=size) as figure:
        for axes, stage in zip(figure.subplots(1, len(stages), squeeze=False)[0], stages, strict=True):
            names = [f"{samples[row][:24]} ({groups[row][:24]})" for row in leaves]
            style = {"orientation": "left", "leaf_font_size": 7, "link_color_func": lambda _: "#555555"}
            order = dendrogram(trees[stage], labels=names, ax=axes, **style)["leaves"]
            for text, leaf in zip(axes.get_yticklabels(), order, strict=True):
                text.set_color("C0" if tables[stage]["same_subject"][leaf] else "C1")
            axes.set(title=stage.capitalize(), xlabel="1 - Spearman correlation")
            axes.spines["left"].set_visible(False)
