"""The samples' structure as the models see it, with and without batch correction."""

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.report.pca import explained_shares, project, show_centroids, show_pca
from bloodmark.report.replicate_clusters import show_replicates
from bloodmark.report.section import Section
from bloodmark.study.settings.genotypes import GenotypeSettings
from bloodmark.study.settings.tables import PreprocessSettings
from bloodmark.tables.columns import moments
from bloodmark.tables.preprocessing import preparation

MOST_FEATURES = 5000
MANY_MISSING = 0.5


def joined_sheet(training: Dataset, held_out: Dataset | None) -> pd.DataFrame:
    return pd.concat([part.sheet for part in (training, held_out) if part is not None], ignore_index=True)


def prepared_stages(
    training: Dataset, held_out: Dataset | None, preprocess: PreprocessSettings, genotypes: GenotypeSettings
) -> dict[str, np.ndarray]:
    """The most variable features of the training rows, then the test rows, at each stage."""
    stages = {"after preprocessing": False}
    if preprocess.combat and training.kind != "genotypes":
        stages = {"before correction": False, "after correction": True}
    matrices, columns = {}, None
    for stage, combat in stages.items():
        # Analytes have units of their own; in the other kinds, a feature's variance means something.
        settings = preprocess.model_copy(
            update={"combat": combat, "standardise": training.kind == "analytes"}
        )
        prepare = preparation(training.kind, "numeric", settings, genotypes)
        matrix = prepare.fit_transform(training)
        if columns is None:
            columns = np.sort(np.argsort(-moments(matrix)[2], kind="stable")[:MOST_FEATURES])
        matrix = matrix[:, columns]
        matrices[stage] = (
            matrix if held_out is None else np.vstack([matrix, prepare.transform(held_out)[:, columns]])
        )
    return matrices


def show_structure(
    section: Section,
    training: Dataset,
    held_out: Dataset | None,
    preprocess: PreprocessSettings,
    genotypes: GenotypeSettings,
) -> None:
    sheet = joined_sheet(training, held_out)
    stages = prepared_stages(training, held_out, preprocess, genotypes)
    in_training = np.arange(len(sheet)) < len(training)
    projections = [project(stage, matrix, in_training) for stage, matrix in stages.items()]
    width = next(iter(stages.values())).shape[1]
    features = f"the {width:,} most variable features" if width == MOST_FEATURES else f"{width:,} features"
    caption = (
        f"Principal components of {features}, preprocessed without the labels. No score depends on them."
    )
    if training.kind == "analytes" and (missing := np.isnan(training.values).mean()) > MANY_MISSING:
        caption += (
            f" {missing:.0%} of the values are filled in, which draws samples to the centre and along lines. "
            "An analysis's `merge_by` can join the rows of one visit."
        )
    show_pca(section, "pca", projections, sheet, caption)
    section.table(
        "pca_explained",
        explained_shares(projections, sheet),
        "The share of each component that a variable accounts for (adjusted R²).",
    )
    if preprocess.combat and len(unseen := set(sheet["batch"][~in_training]) - set(training.column("batch"))):
        section.text(
            f"{len(unseen)} batch(es) of the test split have no training samples, and are not corrected."
        )
    if training.kind == "microarray" or sheet["label"].nunique() > 2 or held_out is not None:
        show_centroids(section, projections[-1], sheet)
    # Repeated analytes are visits, which are expected to differ.
    if training.kind in ("reads", "counts", "microarray"):
        show_replicates(section, stages, sheet)
