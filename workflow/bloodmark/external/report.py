"""The report of an external validation, be it of a test split, a held-out study or `predict`'s samples."""

import pandas as pd

from bloodmark.display.calibration import binned_probabilities, calibration_curve, draw_calibration
from bloodmark.display.curves import classes_to_draw, draw_confusion, draw_curves
from bloodmark.display.scores import clinical_caption, wide, wide_clinical
from bloodmark.display.section import Section
from bloodmark.external.decision_curves import draw_decision_curves
from bloodmark.external.verdict import ExternalSet

LARGE_SHIFT = 1  # in training standard deviations
SHIFTS_SHOWN, SHIFTS_KEPT = 10, 1000


def show_external(
    part: Section,
    tested: ExternalSet,
    prefix: str,
    prevalence: float | None = None,
    figures: bool = True,
    alone: bool = False,
) -> None:
    """`prefix` starts the name of each table and figure. Captions name the samples unless they are `alone` on the page."""
    outcome, predictions = tested.scorer.outcome, tested.held_out.predictions
    lead = "" if alone else f"{tested.name[0].upper()}{tested.name[1:]}. "
    caption = (
        f"{lead}Who was scored. A sample is unlike training if its distance from the training mean is over 1, or if "
        "a key feature is missing or far out of range."
    )
    part.table(f"{prefix}_samples", who_was_scored(tested.predictions), caption, shown=50)
    caption = (
        f"{lead}Scores, with 95% intervals from resampling subjects. No model was trained on these samples."
    )
    part.table(f"{prefix}_scores", wide(tested.metrics, ["model"]), caption)
    clinical = wide_clinical(tested.metrics, ["model"], len(outcome.classes))
    part.table(f"{prefix}_clinical_scores", clinical, lead + clinical_caption(clinical), shown=40)
    if figures:
        draw_curves(part, f"{prefix}_curves", predictions, tested.scorer, lead, band=True)
        draw_confusion(part, f"{prefix}_confusion", predictions, outcome.classes, lead)
    if figures and classes_to_draw(predictions, outcome):
        curves = {
            model: calibration_curve(binned_probabilities(rows, outcome))
            for model, rows in predictions.groupby("model", sort=False)
        }
        draw_calibration(part, f"{prefix}_calibration", curves, outcome, lead)
        draw_decision_curves(part, f"{prefix}_decision_curves", predictions, outcome, prevalence, lead)
    show_shifts(part, tested, f"{prefix}_shifts", lead)


def who_was_scored(predictions: pd.DataFrame) -> pd.DataFrame:
    table = predictions.groupby("label").agg(
        subjects=("group", "nunique"),
        samples=("sample", "nunique"),
        median_distance=("distance", "median"),
        unlike_training=("unlike_training", "sum"),
    )
    return table.reset_index()


def show_shifts(part: Section, tested: ExternalSet, name: str, lead: str) -> None:
    shifts = tested.of_model(tested.held_out.shifts)[["feature", "shift", "importance"]]
    shifts = shifts.sort_values("shift", key=abs, ascending=False, kind="stable")
    far = shifts[shifts["shift"].abs() > LARGE_SHIFT]
    weight = (
        f", which hold {far['importance'].sum():.0%} of {tested.model}'s importance"
        if len(far) and shifts["importance"].any()
        else ""
    )
    caption = (
        f"{lead}The features whose mean lies furthest from training, in training standard deviations after "
        f"normalisation. That shift is over {LARGE_SHIFT} for {len(far):,} of {len(shifts):,} features{weight}. "
        "A true marker also shifts if the classes are in other proportions."
    )
    part.table(name, shifts.head(SHIFTS_KEPT), caption, SHIFTS_SHOWN)
