"""Every score, computed for many weightings of the samples at once so that resampling is cheap."""

from collections.abc import Sequence

import numpy as np

METRICS = ("auroc", "auprc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "precision", "f1")

SENSITIVITY_AT_TARGET = "sensitivity_at_90_specificity"
# The threshold is set in training, so the specificity that it gives in held-out samples is an estimate too.
ACHIEVED_SPECIFICITY = "achieved_specificity"
CLINICAL_METRICS = (
    *(SENSITIVITY_AT_TARGET, ACHIEVED_SPECIFICITY),
    *("brier", "calibration_slope", "calibration_intercept"),
)

Scores = dict[str, np.ndarray]


def ratio(part: np.ndarray, whole: np.ndarray, empty: float = np.nan) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, empty, dtype=float), where=whole > 0)


def ranking_scores(truth: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> Scores:
    order = np.argsort(-probability, kind="stable")
    ties = np.flatnonzero(np.r_[True, np.diff(probability[order]) != 0])
    positives = np.add.reduceat(weights[:, order] * truth[order], ties, axis=1)
    negatives = np.add.reduceat(weights[:, order] * ~truth[order], ties, axis=1)
    found, false = positives.cumsum(axis=1), negatives.cumsum(axis=1)
    return {
        "auroc": ratio((negatives * (found - positives / 2)).sum(axis=1), found[:, -1] * false[:, -1]),
        "auprc": ratio((positives * ratio(found, found + false, 0)).sum(axis=1), found[:, -1]),
    }


def auroc_within(
    truth: np.ndarray, probability: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> Scores:
    """Of the pairs that one model scored. Nothing if no fold holds both sides, since pooling is then all there is."""
    mixed = [rows for rows in (folds == fold for fold in np.unique(folds)) if 0 < truth[rows].mean() < 1]
    if not mixed:
        return {}
    areas = [ranking_scores(truth[rows], probability[rows], weights[:, rows])["auroc"] for rows in mixed]
    pairs = np.array([(weights @ (rows & truth)) * (weights @ (rows & ~truth)) for rows in mixed])
    return {"auroc": ratio(np.nansum(areas * pairs, axis=0), pairs.sum(axis=0))}


def decision_scores(truth: np.ndarray, called: np.ndarray, weights: np.ndarray) -> Scores:
    hits, present, calls = weights @ (truth & called), weights @ truth, weights @ called
    return {
        "sensitivity": ratio(hits, present),
        "specificity": ratio(weights @ (~truth & ~called), weights @ ~truth),
        "precision": ratio(hits, calls, 0),
        "f1": ratio(2 * hits, present + calls, 0),
    }


def cutoff_scores(
    truth: np.ndarray, probability: np.ndarray, cutoffs: np.ndarray, weights: np.ndarray
) -> Scores:
    """Of the rows whose model had a cut-off. The others' is NaN."""
    known, called = ~np.isnan(cutoffs), probability > cutoffs
    return {
        SENSITIVITY_AT_TARGET: ratio(weights @ (truth & called), weights @ (truth & known)),
        ACHIEVED_SPECIFICITY: ratio(weights @ (~truth & known & ~called), weights @ (~truth & known)),
    }


def known_mean(values: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of those that are defined."""
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def weighted_scores(
    labels: np.ndarray,
    probabilities: np.ndarray,
    predicted: np.ndarray,
    classes: Sequence[str],
    positive: str | None,
    weights: np.ndarray,
    folds: np.ndarray | None = None,
) -> Scores:
    """Overall scores, and each class against the rest as `metric[class]`: one value a row of `weights`.

    With two classes the overall score is the positive class's; with more, the mean over classes. With `folds`,
    the AUROC compares only samples of one fold.
    """
    by_class = {
        label: ranking_scores(labels == label, probabilities[:, column], weights)
        | ({} if folds is None else auroc_within(labels == label, probabilities[:, column], weights, folds))
        | decision_scores(labels == label, predicted == label, weights)
        for column, label in enumerate(classes)
    }
    present = [scores for label, scores in by_class.items() if (labels == label).any()]
    macro = {name: known_mean([scores[name] for scores in present]) for name in present[0]}
    overall = (by_class[positive] if positive is not None and len(classes) == 2 else macro) | {
        "balanced_accuracy": macro["sensitivity"],
        "accuracy": ratio(weights @ (labels == predicted), weights.sum(axis=1)),
    }
    return {name: overall[name] for name in METRICS} | {
        f"{name}[{label}]": value for label, scores in by_class.items() for name, value in scores.items()
    }
