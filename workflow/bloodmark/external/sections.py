"""A run's test split and held-out studies, as sections of its report."""

import pandas as pd

from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.external.report import show_external
from bloodmark.external.studies import main_scores, show_summary, studies_sentence
from bloodmark.external.verdict import ExternalSet
from bloodmark.io.column import find_column
from bloodmark.results import AnalysisResults
from bloodmark.validation.held_out import HeldOut, StudySplits, study_splits

# The largest so many studies get figures. The others get their tables.
STUDIES_DRAWN = 6


def external_set(results: AnalysisResults, name: str, tables: list[pd.DataFrame]) -> ExternalSet:
    predictions, shifts, metrics = tables
    validated = results.metrics[results.metrics["model"] == results.names[0]]
    expected = dict(zip(validated["metric"], validated["value"], strict=True))
    return ExternalSet(name, HeldOut(predictions, shifts), metrics, results.cohort.test_scorer, expected)


def scored_tables(results: AnalysisResults, prefix: str) -> list[pd.DataFrame]:
    return [results.scored(f"{prefix}_{name}") for name in (*HeldOut._fields, "metrics")]


def split_set(results: AnalysisResults) -> ExternalSet | None:
    if results.cohort.held_out is None:
        return None
    return external_set(results, "the test split", scored_tables(results, "test"))


def study_sets(results: AnalysisResults) -> dict[str, ExternalSet]:
    """By study, the largest first."""
    tables = scored_tables(results, "study")
    studies = [] if tables[0].empty else tables[0]["study"].value_counts().index
    return {
        study: external_set(results, f"study {study!r}", [table[table["study"] == study] for table in tables])
        for study in studies
    }


def splits_asked_for(results: AnalysisResults) -> StudySplits | None:
    """None unless the analysis has studies to hold out."""
    column = find_column(results.cohort.data.sheet_columns, "study")
    if column is None or len(set(column.text.tolist()) - {""}) < 2:
        return None
    return study_splits(results.cohort.data) if results.analysis.validation.hold_out_studies else None


def study_scores(results: AnalysisResults) -> pd.DataFrame:
    return main_scores(
        results.scored("study_metrics"), results.scored("study_predictions"), results.cohort.outcome
    )


def held_out_studies_sentence(results: AnalysisResults) -> str:
    """About the first model."""
    if results.scored("study_metrics").empty:
        return ""
    scores = study_scores(results)
    return studies_sentence(scores[scores["model"] == results.names[0]], results.cohort.outcome)


def refusals(splits: StudySplits) -> list[str]:
    by_reason = pd.Series(splits.refused, dtype=str)
    return [
        f"Not held out, because {reason}: study {listed(studies.index)}."
        for reason, studies in by_reason.groupby(by_reason)
    ]


def show_test_split(results: AnalysisResults, part: Section) -> None:
    if tested := split_set(results):
        part.text(tested.message)
        show_external(part, tested, "test", results.audit.prevalence)


def show_studies(results: AnalysisResults, part: Section) -> None:
    if (splits := splits_asked_for(results)) is None:
        return
    notes = refusals(splits)
    if splits.unassigned:
        notes.append(
            f"Samples with no study, or with several, were on neither side: {listed(splits.unassigned)}."
        )
    if splits.folds:
        notes.insert(
            0,
            "Each study was scored by a model that was trained on the other studies alone, preprocessing and "
            "thresholds included. Unlike cross-validation, that tests a change of laboratory or population.",
        )
    part.text(" ".join(notes))
    if not (studies := study_sets(results)):
        return
    show_summary(part, study_scores(results), results.metrics, results.cohort.outcome)
    groups = results.cohort.data.column("group")
    verdicts = [
        (
            study,
            tested.predictions["group"].nunique(),
            len(set(groups[splits.folds[study].train])),
            tested.verdict,
        )
        for study, tested in studies.items()
    ]
    table = pd.DataFrame(verdicts, columns=["study", "subjects", "training_subjects", "verdict"])
    caption = (
        f"How {results.names[0]} held in each study. Holding out a large study leaves few subjects to train on, "
        "which lowers its score too."
    )
    part.table("study_verdicts", table, caption, shown=60)
    for number, (study, tested) in enumerate(studies.items(), start=1):
        part.heading(f"Study {study}")
        part.text(tested.message)
        drawn = number <= STUDIES_DRAWN and not results.analysis.brief
        show_external(part, tested, f"study_{number}", results.audit.prevalence, drawn)
