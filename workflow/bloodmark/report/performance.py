"""How well the models did: scores, curves and confusion matrices."""

import pandas as pd

from bloodmark.display.curves import draw_confusion, draw_curves
from bloodmark.display.scores import (
    SCHEMES,
    by_class,
    clinical_caption,
    score_lines,
    score_text,
    wide,
    wide_clinical,
)
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.external.sections import held_out_studies_sentence
from bloodmark.results import AnalysisResults
from bloodmark.settings.analysis import Analysis
from bloodmark.study.labels import names_controls
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.learner import Learner
from bloodmark.wording import joined

MAX_SUBGROUPS = 20


def show_performance(results: AnalysisResults, part: Section) -> None:
    cohort, analysis, metrics = results.cohort, results.analysis, results.metrics
    test_metrics = results.scored("test_metrics")
    words = {
        "headline": headline(cohort, metrics)
        + held_out_studies_sentence(results)
        + listed_features_sentence(results),
        "tested": held_out_sentence(cohort, test_metrics) if cohort.folds else "",
        "scores": score_lines(metrics),
        "inferred": inferences(cohort, analysis),
    }
    part.keep("headline", pd.DataFrame([words]))
    describe_validation(part, cohort, analysis)
    if cohort.folds:
        show_scores(part, results.predictions, metrics, cohort, curves=not analysis.brief)
        show_by_subject(part, results)
        show_subgroups(part, results.predictions, cohort, analysis)


def headline(cohort: Cohort, metrics: pd.DataFrame) -> str:
    """About the first model listed: quoting whichever scored best would flatter the study."""
    outcome = cohort.outcome
    if metrics.empty:
        return (
            "Not estimable: there are too few independent subjects to test whether a model distinguishes "
            f"{outcome.task}."
        )
    main = metrics[metrics["metric"] == outcome.main_metric].iloc[0]
    verdict = (
        f"distinguished {outcome.task} better than chance"
        if main["ci_low"] > outcome.chance
        else f"did not clearly beat chance at distinguishing {outcome.task}"
    )
    units = (
        "independent subjects"
        if cohort.subjects_from
        else "samples, each taken to be from a different person"
    )
    return (
        f"In subjects that it had not seen, the {main['model']} model {verdict}: AUROC {main['value']:.2f} "
        f"(95% interval {main['ci_low']:.2f} to {main['ci_high']:.2f}; 0.5 is chance and 1 is perfect), "
        f"from {len(set(cohort.data.column('group')))} {units}."
    )


def listed_features_sentence(results: AnalysisResults) -> str:
    """Cross-validation cannot hold samples out of a choice that was made before the run."""
    names = [spec.model.name for spec in results.specs if spec.model.features]
    if not names or results.metrics.empty:
        return ""
    return (
        f" The features of {joined(names)} were listed in the config, so that score holds only if they were "
        "chosen without these samples."
    )


def held_out_sentence(cohort: Cohort, test_metrics: pd.DataFrame) -> str:
    if test_metrics.empty:
        return ""
    return f" On the test split its AUROC was {score_text(test_metrics, cohort.outcome.main_metric)}."


def inferences(cohort: Cohort, analysis: Analysis) -> list[str]:
    """What the config left to be worked out, with the setting that overrides it."""
    outcome = cohort.outcome
    if analysis.positive or analysis.threshold or not outcome.binary:
        return []
    reason = (
        "the other is named like a control"
        if names_controls(outcome.classes)
        else "neither name marks the controls and it is not the larger class"
    )
    return [
        f"Sensitivity refers to {outcome.positive!r}, because {reason}. "
        f"To change that, set analyses.{analysis.name}.positive."
    ]


def describe_validation(part: Section, cohort: Cohort, analysis: Analysis) -> None:
    if cohort.withheld:
        part.text(
            f"Left out of training as near copies of test samples, or as from their subjects: {listed(cohort.withheld)}."
        )
    if not cohort.folds:
        part.text("Not estimable: a class has too few independent subjects to validate a model.")
        return
    scheme = SCHEMES.get(analysis.validation.scheme, "{folds}-fold cross-validation, run {times}")
    repeats, folds = cohort.folds[-1].repeat, max(fold.fold for fold in cohort.folds)
    scheme = scheme.format(repeats=repeats, folds=folds, times="once" if repeats == 1 else f"{repeats} times")
    meaning = (
        f"Sensitivity, precision, F1 and AUPRC are those of {cohort.outcome.positive}."
        if cohort.outcome.binary
        else "Each class is scored against the rest, and the classes averaged."
    )
    if cohort.folds_are_batches:
        meaning += " The AUROC compares samples within each batch, where batches hold more than one class."
    part.text(
        f"Validated by {scheme}. Each prediction comes from a model that saw no sample of that "
        f"subject. Brackets hold 95% intervals from resampling subjects. {meaning}"
    )


def show_scores(
    part: Section, predictions: pd.DataFrame, metrics: pd.DataFrame, cohort: Cohort, curves: bool
) -> None:
    part.table("scores", wide(metrics, ["model"]), "Scores in held-out subjects.")
    if len(cohort.outcome.classes) > 2:
        table = wide(by_class(metrics), ["model", "label"])
        part.table("scores_by_class", table, "Each class against the rest.", shown=40)
    table = wide_clinical(metrics, ["model"], len(cohort.outcome.classes))
    part.table("clinical_scores", table, clinical_caption(table), shown=40)
    if curves:
        draw_curves(part, "curves", predictions, cohort.scorer)
        draw_confusion(part, "confusion", predictions, cohort.outcome.classes)


def show_by_subject(part: Section, results: AnalysisResults) -> None:
    cohort, predictions = results.cohort, results.predictions
    if predictions["subject"].nunique() < predictions["sample"].nunique():
        labels = cohort.data.column("label")
        pooled = pd.concat(
            cohort.outcome.per_subject(
                results.predictions_of(spec.model.name), Learner(spec).call_shares(labels)
            )
            for spec in results.specs
        )
        caption = "Scores with each subject's probabilities averaged, which gives one call per subject."
        part.table("scores_by_subject", wide(cohort.scorer.by(pooled, "model"), ["model"]), caption)


def show_subgroups(part: Section, predictions: pd.DataFrame, cohort: Cohort, analysis: Analysis) -> None:
    for number, column in enumerate(analysis.subgroups, start=1):
        value_of = dict(zip(cohort.data.samples, cohort.data.sheet_column(column).text, strict=True))
        subgroups = predictions.groupby(predictions["sample"].map(value_of))
        if len(subgroups) > MAX_SUBGROUPS:
            part.text(f"{column} has over {MAX_SUBGROUPS} values, too many to score one by one.")
            continue
        scores = pd.concat(
            cohort.scorer.by(rows, "model").assign(
                subgroup=value or "unknown", samples=rows["sample"].nunique()
            )
            for value, rows in subgroups
        )
        caption = f"Scores by {column}. A cell is empty where the subgroup lacks a class that it needs."
        part.table(
            f"scores_by_subgroup_{number}",
            wide(scores, ["model", "subgroup", "samples"]),
            caption,
            60,
        )
