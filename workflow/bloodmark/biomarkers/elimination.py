"""Accuracy against the number of features, for models that eliminate features recursively."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from bloodmark.biomarkers.ranking import share_of_folds
from bloodmark.display.scores import score_text
from bloodmark.display.section import Section
from bloodmark.models.svm_rfe.classifier import class_scores
from bloodmark.results import AnalysisResults
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.fold_files import FoldRecords
from bloodmark.validation.fold_loop import prepared_folds
from bloodmark.validation.learner import Learner


def show_elimination(results: AnalysisResults, part: Section) -> None:
    if results.analysis.brief or not results.cohort.folds:
        return
    for spec in results.asking_for("elimination"):
        name = spec.model.name
        records, final = results.folds_of(name), results.final_model(name)
        curve = accuracy_by_size(Learner(spec), results.cohort, records)
        draw_accuracy_by_size(part, name, curve, results.metrics[results.metrics["model"] == name])
        table = final_panel(final.importances(final.chosen["features"]).index.tolist(), records)
        caption = f"The final panel of {name}, and the share of folds whose own held each."
        part.table(f"{name}_panel", table, caption, 30)


def accuracy_by_size(learner: Learner, cohort: Cohort, records: FoldRecords) -> pd.DataFrame:
    """Held-out accuracy of an SVM on the first 1, 2, ... features of each fold's own ranking."""
    rankings, codes = records.rankings(), np.searchsorted(cohort.outcome.classes, cohort.data.column("label"))
    truths, calls = [], []
    for prepared, choice in zip(
        prepared_folds(learner, cohort.data, cohort.folds), records.choices, strict=True
    ):
        fold, model = prepared.fold, learner.estimator(**choice["chosen"].get("params", {}))
        ranked = rankings[fold.repeat, fold.fold][: model.max_features]
        columns = pd.Index(prepared.preprocessor.names()).get_indexer(ranked)
        rows = model.rows_to_rank(codes[fold.train], prepared.groups)
        known, new = prepared.training_matrix[:, columns][rows], prepared.test_matrix[:, columns]
        decisions = model.elimination().decisions_by_size(known, codes[fold.train][rows], new, {})
        truths.append(codes[fold.test])
        calls.append(class_scores(decisions).argmax(axis=2))
    truth, most = np.concatenate(truths), min(map(len, calls))
    called = np.hstack([part[:most] for part in calls])
    chosen = np.bincount([choice["chosen"]["features"] for choice in records.choices], minlength=most + 1)
    return pd.DataFrame(
        {
            "features": np.arange(1, most + 1),
            "accuracy": [accuracy_score(truth, row) for row in called],
            "balanced_accuracy": [balanced_accuracy_score(truth, row) for row in called],
            "folds_choosing": chosen[1 : most + 1],
        }
    )


def final_panel(panel: list[str], records: FoldRecords) -> pd.DataFrame:
    rankings = records.rankings()
    panels = [
        rankings[each["repeat"], each["fold"]][: each["chosen"]["features"]] for each in records.choices
    ]
    ranks = np.arange(1, len(panel) + 1)
    return pd.DataFrame({"rank": ranks, "feature": panel, "share_of_folds": share_of_folds(panel, panels)})


def draw_accuracy_by_size(part: Section, model: str, curve: pd.DataFrame, nested: pd.DataFrame) -> None:
    best = curve.loc[curve["accuracy"].idxmax()]
    part.text(
        f"With the number of features chosen inside each training fold, the accuracy of {model} in held-out subjects "
        f"is {score_text(nested, 'accuracy')}. The curve's peak, {best['accuracy']:.2f} with "
        f"{best['features']:.0f} features, is optimistic: it was picked after seeing the held-out subjects."
    )
    caption = (
        "Held-out accuracy on the first features of each fold's own ranking, and the sizes that folds chose."
    )
    with part.figure(f"{model}_accuracy_by_features", curve, caption, (6.5, 4.2)) as figure:
        axes, below = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        for name in ("accuracy", "balanced_accuracy"):
            axes.plot(curve["features"], curve[name], ".-", label=name.replace("_", " "))
        axes.plot(best["features"], best["accuracy"], "o", color="red", label="peak (optimistic)")
        honest = nested.set_index("metric").loc["accuracy", "value"]
        axes.axhline(
            honest, linestyle="--", color="0.4", linewidth=1, label="accuracy, size chosen in the fold"
        )
        axes.set(ylabel="Score")
        figure.legend(loc="outside upper center", ncols=2)
        below.bar(curve["features"], curve["folds_choosing"], color="0.5")
        below.set(xlabel="Features", ylabel="Folds")
        for axis in (below.xaxis, below.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True))
