"""The samples' structure as the models see it, with and without batch correction."""

import numpy as np

from bloodmark.display.characteristics import described_rows
from bloodmark.display.pca import explained_shares, project, show_centroids, show_pca
from bloodmark.display.section import Section
from bloodmark.kinds import kind_named
from bloodmark.matrices import moments
from bloodmark.report.replicate_clusters import show_replicates
from bloodmark.results import AnalysisResults
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.validation.cohort import Cohort

MAX_FEATURES = 5000
MANY_MISSING = 0.5


def prepared_stages(cohort: Cohort, preprocess: PreprocessSettings) -> dict[str, np.ndarray]:
    """The most variable features of the training rows, then the test rows, at each stage."""
    kind = kind_named(cohort.data.kind)
    stages = {"after preprocessing": False}
    if preprocess.combat and kind.numeric:
        stages = {"before correction": False, "after correction": True}
    matrices, columns = {}, None
    for stage, combat in stages.items():
        settings = preprocess.model_copy(update={"combat": combat, "standardise": not kind.shared_unit})
        preprocessor = kind.preprocessor("numeric", settings)
        matrix = preprocessor.fit_transform(cohort.data)
        if columns is None:
            columns = np.sort(np.argsort(-moments(matrix)[2], kind="stable")[:MAX_FEATURES])
        tested = [preprocessor.transform(data)[:, columns] for data in cohort.parts[1:]]
        matrices[stage] = np.vstack([matrix[:, columns], *tested])
    return matrices


def show_structure(results: AnalysisResults, section: Section) -> None:
    cohort, kind, preprocess = results.whole_cohort, results.kind, results.plain_spec.preprocess
    training, (sheet, _) = cohort.data, described_rows(cohort)
    stages = prepared_stages(cohort, preprocess)
    in_training = np.arange(len(sheet)) < len(training)
    projections = [project(stage, matrix, in_training) for stage, matrix in stages.items()]
    width = next(iter(stages.values())).shape[1]
    features = f"the {width:,} most variable features" if width == MAX_FEATURES else f"{width:,} features"
    caption = (
        f"Principal components of {features}, preprocessed without the labels. No score depends on them."
    )
    if kind.table and kind.table.partial and (missing := np.isnan(training.values).mean()) > MANY_MISSING:
        caption += (
            f" {missing:.0%} of the values are filled in, which draws samples to the centre and along lines. "
            "An analysis's `merge_by` can join the rows of one visit."
        )
    show_pca(section, "pca", projections, cohort, caption)
    section.table(
        "pca_explained",
        explained_shares(projections, cohort),
        "The share of each component that a variable accounts for (adjusted R²).",
    )
    if preprocess.combat and len(unseen := set(sheet["batch"][~in_training]) - set(training.column("batch"))):
        section.text(
            f"{len(unseen)} batch(es) of the test split have no training samples, and are not corrected."
        )
    if "class_centroids" in kind.sections or sheet["label"].nunique() > 2 or cohort.held_out is not None:
        show_centroids(section, projections[-1], sheet)
    if "replicate_clusters" in kind.sections:
        show_replicates(section, stages, sheet)
