"""The report on each panel: its formula, and its score against the number of markers."""

from dataclasses import replace

import pandas as pd
from matplotlib.ticker import MaxNLocator

from bloodmark.biomarkers.ranking import share_of_folds
from bloodmark.display.scores import score_text
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.panels.formula import COLUMNS, formula_table, formula_text
from bloodmark.results import AnalysisResults
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.fold_loop import prepared_folds
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import stacked
from bloodmark.wording import counted, joined, with_interval

LEAST_SIZES = 10


def show_locked_panels(results: AnalysisResults, part: Section) -> None:
    tables = []
    for spec in results.specs:
        if spec.model.traits.locked:
            tables.append(show_formula(results, spec.model.name, part))
            if results.cohort.folds and not results.analysis.brief:
                show_score(results, spec, part)
    if tables:
        part.keep("panels", stacked(tables)[COLUMNS])


def show_formula(results: AnalysisResults, name: str, part: Section) -> pd.DataFrame:
    model = results.final_model(name)
    table = formula_table(model)
    members = table.drop_duplicates("feature")[["feature", "role"]]
    counts = members["role"].value_counts()
    sizes = joined(counted(counts[role], role) for role in ("marker", "normaliser") if role in counts)
    part.text(
        f"The model {name} has {sizes}, chosen from all training samples. "
        "`bloodmark predict` needs only these features. The formula gives the same probabilities by hand."
    )
    part.verbatim(
        formula_text(model),
        f"The formula of {name}. [NAME] is that feature's value in the table. An undetected marker takes its lower "
        "limit, and a missing one its `if_missing` in panels.tsv.",
    )
    if model.outcome.binary and model.cutoffs:
        [(label, cutoff)] = model.cutoffs.items()
        part.text(
            "That cut-off balances sensitivity and specificity. For about 90% specificity, call "
            f"{label} only if P({label}) is above {cutoff:.3g}."
        )
    if results.cohort.folds:
        chosen = share_of_folds(members["feature"], list(results.folds_of(name).rankings().values()))
        markers = members.assign(share_of_folds=chosen).query("role == 'marker'").drop(columns="role")
        caption = (
            "Its markers in the order of their choice, and the share of training folds that chose each too."
        )
        part.table(f"{name}_markers", markers, caption, len(markers))
    return table.assign(model=name)


def scores_by_size(spec: ModelSpec, cohort: Cohort) -> pd.DataFrame:
    """Each fold adds its own markers one by one, and each of those panels predicts the fold's test samples."""
    learner = Learner(spec)
    most = max(learner.estimator().size or 0, LEAST_SIZES)
    predictions = []
    for fold in prepared_folds(learner, cohort.data, cohort.folds):
        model = fold.fit(size=most)
        for size in range(1, model.chosen["markers"] + 1):
            predictions.append(
                fold.predict(replace(model, estimator=model.estimator.truncated(size))).assign(markers=size)
            )
    scores = cohort.scorer.by(stacked(predictions), "markers", overall=True)
    return scores[scores["metric"] == cohort.outcome.main_metric].drop(columns="metric")


def show_score(results: AnalysisResults, spec: ModelSpec, part: Section) -> None:
    name, cohort, metric = spec.model.name, results.cohort, results.cohort.outcome.main_metric
    scores = dict(list(results.metrics.groupby("model", sort=False)))
    own = score_text(scores[name], metric, "95% interval ")
    text = f"With its markers chosen within each training fold, its cross-validated AUROC is {own}."
    rival = next((each.model.name for each in results.specs if not each.model.traits.locked), None)
    if rival:
        difference = cohort.scorer.difference(results.predictions_of(name), results.predictions_of(rival))
        text += (
            f" Its difference from that of {rival}, on the same subjects, is {with_interval(*difference)}."
        )
    part.text(text)
    curve = scores_by_size(spec, cohort)
    caption = (
        "The cross-validated AUROC against the number of markers, with 95% intervals. The highest point is optimistic, "
        "because it is picked after seeing the held-out subjects."
    )
    with part.figure(f"{name}_score_by_markers", curve, caption, (5.5, 3.6)) as figure:
        axes = figure.subplots()
        axes.fill_between(curve["markers"], curve["ci_low"], curve["ci_high"], alpha=0.2, linewidth=0)
        axes.plot(curve["markers"], curve["value"], "o-", label=name)
        if rival:
            axes.axhline(
                scores[rival].set_index("metric").loc[metric, "value"], color="0.2", linewidth=1, label=rival
            )
        axes.axhline(cohort.outcome.chance, label="chance", **CHANCE_LINE)
        axes.set(xlabel="Markers", ylabel="Cross-validated AUROC")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper center", ncols=3)
