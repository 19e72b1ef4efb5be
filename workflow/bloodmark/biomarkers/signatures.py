"""The features that a final model rests on, and the gene sets that they are enriched in."""

import json

import numpy as np
import pandas as pd

from bloodmark.biomarkers.enrichment import SIGNIFICANT, Background, enrichment
from bloodmark.biomarkers.ranking import share_of_folds
from bloodmark.display.pca import project, show_pca
from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.fold_files import FoldRecords
from bloodmark.validation.learner import FittedModel
from bloodmark.validation.metrics import stacked
from bloodmark.wording import shortened

SETS_SHOWN = 10


def show_signatures(results: AnalysisResults, part: Section) -> None:
    sparse = any(spec.model.traits.sparse for spec in results.specs)
    if results.analysis.brief or not (sparse or results.genes or "signatures" in results.kind.sections):
        return
    measured = Background(**json.loads(results.genes.read_text())) if results.genes else Background({}, {})
    tables: list[pd.DataFrame] = []
    # This job lacks the optional dependencies.
    for spec in (spec for spec in results.specs if spec.model.traits.extra is None):
        name, size = spec.model.name, None if spec.model.traits.sparse else results.annotation.signature_size
        model = results.final_model(name)
        importances = model.importances()
        rows = signature(importances, results.folds_of(name), size, measured.gene_of)
        show_signature(part, name, rows, whole=len(rows) == len(importances))
        if not tables and spec.input_type == "numeric":
            show_components(part, name, model, rows["feature"].tolist(), results.cohort)
        if measured.sets:
            show_enrichment(part, name, rows["feature"].tolist(), measured)
        tables.append(rows.assign(model=name))
    part.keep("signatures", stacked(tables))


def signature(
    importances: pd.Series, records: FoldRecords, size: int | None, gene_of: dict[str, str]
) -> pd.DataFrame:
    """The `size` most important features, or all that are used, with the share of folds that chose each too."""
    top = importances.iloc[:size]
    return pd.DataFrame(
        {
            "feature": pd.array(top.index, dtype=str),
            "gene": pd.array([gene_of.get(feature, "") for feature in top.index], dtype=str),
            "importance": top.to_numpy(),
            "stability": share_of_folds(
                top.index, [ranking[:size] for ranking in records.rankings().values()]
            ),
        }
    )


def show_signature(part: Section, model: str, table: pd.DataFrame, whole: bool) -> None:
    which = (
        f"all {len(table)} features that it uses" if whole else f"its {len(table)} most important features"
    )
    part.table(
        f"signature_{model}",
        table if table["gene"].any() else table.drop(columns="gene"),
        f"The signature of the final {model} model: {which}. Stability is the share of folds that chose one too.",
        shown=10,
    )


def show_components(
    part: Section, name: str, model: FittedModel, features: list[str], cohort: Cohort
) -> None:
    """Whether the signature follows the class, or age, sex or batch."""
    if len(features) < 2:
        return
    columns = np.isin(model.preprocessor.names(), features)
    matrix = np.vstack([model.preprocessor.transform(data)[:, columns] for data in cohort.parts])
    projection = project("signature", matrix, np.arange(len(matrix)) < len(cohort.data))
    caption = (
        f"Principal components of the signature of {name}. It was chosen to part the classes of the training "
        "samples, so their separation is no evidence that it works."
    )
    show_pca(part, f"signature_pca_{name}", [projection], cohort, caption)


def show_enrichment(part: Section, model: str, features: list[str], measured: Background) -> None:
    table = enrichment(features, measured)
    if table.empty:
        part.text(f"No feature in the signature of {model} belongs to a gene set.")
        return
    significant = (table["adjusted_p"] <= SIGNIFICANT).sum()
    part.table(
        f"enrichment_{model}",
        table,
        f"Gene sets in the signature of {model}, against the {len(set(measured.gene_of.values()))} genes measured. "
        f"{significant} of {len(measured.sets)} sets have a Benjamini-Hochberg adjusted p of {SIGNIFICANT} or less.",
        shown=5,
    )
    top = table.head(SETS_SHOWN)
    caption = (
        f"The gene sets most enriched in the signature of {model}, with the genes found and the set's size. "
        "Grey sets are not significant after adjustment."
    )
    with part.figure(f"enriched_sets_{model}", top, caption, (7.5, 1 + 0.27 * len(top))) as figure:
        axes = figure.subplots()
        colours = np.where(top["adjusted_p"] <= SIGNIFICANT, "C0", "0.7")
        bars = axes.barh(range(len(top)), -np.log10(top["p"].clip(lower=1e-300)), color=colours)
        axes.bar_label(bars, [f"{row.in_signature} of {row.set_size}" for row in top.itertuples()], padding=3)
        axes.set_yticks(range(len(top)), [shortened(name, 60) for name in top["gene_set"]])
        axes.set(xlabel="-log10 p", title=model)
        axes.margins(x=0.15)
        axes.invert_yaxis()
