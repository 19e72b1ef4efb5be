"""Scores of a predictions table, with intervals that resample subjects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from bloodmark.evaluation.splits import groups_by_labels
from bloodmark.models.scoring import Scores, known_mean, weighted_scores

RESAMPLES = 1000
BLOCK_CELLS = 2_000_000
# In cross-validation each subject also trains the models that score the others, which resampling fixed
# predictions cannot see. That multiplies the standard error by between 1 (a stable model) and the root of 2.
SHARED_TRAINING = 1.25


def probability_columns(classes: Sequence[str]) -> list[str]:
    return [f"p_{label}" for label in classes]


def scores_by_weights(
    predictions: pd.DataFrame, classes: Sequence[str], positive: str | None, group_weights: np.ndarray
) -> Scores:
    """Each repeat's folds are pooled and scored, then the repeats averaged. Groups are in sorted order."""
    groups = pd.factorize(predictions["group"], sort=True)[0]
    labels, predicted = (predictions[name].to_numpy(dtype=str) for name in ("label", "predicted"))
    probabilities = predictions[probability_columns(classes)].to_numpy(dtype=float)
    repeats = []
    for rows in predictions.groupby("repeat").indices.values():
        blocks = np.array_split(
            group_weights, min(len(group_weights), 1 + len(group_weights) * len(rows) // BLOCK_CELLS)
        )
        parts = [
            weighted_scores(
                labels[rows], probabilities[rows], predicted[rows], classes, positive, b[:, groups[rows]]
            )
            for b in blocks
        ]
        repeats.append({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return {name: known_mean([scores[name] for scores in repeats]) for name in repeats[0]}


def score(predictions: pd.DataFrame, classes: Sequence[str], positive: str | None) -> dict[str, float]:
    ones = np.ones((1, predictions["group"].nunique()))
    return {
        name: float(value[0])
        for name, value in scores_by_weights(predictions, classes, positive, ones).items()
    }


def resampled_groups(predictions: pd.DataFrame, seed: int) -> np.ndarray:
    """How often each group is drawn, within its class. The first row is the cohort as it is."""
    rng = np.random.default_rng(seed)
    groups = pd.factorize(predictions["group"], sort=True)[0]
    weights = np.ones((1 + RESAMPLES, groups.max() + 1))
    for members in groups_by_labels(predictions["label"].to_numpy(dtype=str), groups):
        weights[1:, members] = rng.multinomial(
            len(members), np.full(len(members), 1 / len(members)), RESAMPLES
        )
    return weights


def percentile_interval(resampled: np.ndarray, predictions: pd.DataFrame) -> tuple[float, float]:
    """Hesterberg's expanded percentiles, since plain ones are too narrow in small cohorts.

    Predictions with a `fold` column are taken to come from cross-validation.
    """
    size = max(2, predictions.groupby("label")["group"].nunique().min())
    tail = stats.norm.cdf(stats.t.ppf(0.025, size - 1) * np.sqrt(size / (size - 1)))
    known = resampled[np.isfinite(resampled)]
    low, middle, high = np.quantile(known, [tail, 0.5, 1 - tail]) if len(known) else [np.nan] * 3
    stretch = SHARED_TRAINING if "fold" in predictions else 1
    # No score, and no difference between two, lies outside these.
    low, high = np.clip([middle + stretch * (end - middle) for end in (low, high)], -1, 1)
    return float(low), float(high)


def wilson_interval(share: float, size: int) -> tuple[float, float]:
    spread = stats.norm.ppf(0.975) ** 2 / max(size, 1)
    half = np.sqrt(spread * max(share * (1 - share), 0) + spread**2 / 4)
    return max(0, (share + spread / 2 - half) / (1 + spread)), min(
        1, (share + spread / 2 + half) / (1 + spread)
    )


def subjects_behind(name: str, predictions: pd.DataFrame, positive: str | None) -> int:
    """Sensitivity rests on one class's subjects alone, and specificity on the others'."""
    base, _, label = name.removesuffix("]").partition("[")
    if base not in ("sensitivity", "specificity") or not (label or positive):
        return predictions["group"].nunique()
    in_class = predictions["label"] == (label or positive)
    return predictions["group"][in_class == (base == "sensitivity")].nunique()


def score_with_intervals(
    predictions: pd.DataFrame, classes: Sequence[str], positive: str | None, seed: int
) -> pd.DataFrame:
    """Columns: metric, value, ci_low, ci_high."""
    rows = []
    for name, values in scores_by_weights(
        predictions, classes, positive, resampled_groups(predictions, seed)
    ).items():
        low, high = np.clip(percentile_interval(values[1:], predictions), 0, 1)
        # Resampling a perfect score gives no width at all, so a binomial interval is the least that is claimed.
        size = subjects_behind(name, predictions, positive if len(classes) == 2 else None)
        floor, ceiling = wilson_interval(values[0], size)
        rows.append((name, values[0], min(low, floor, values[0]), max(high, ceiling, values[0])))
    table = pd.DataFrame(rows, columns=["metric", "value", "ci_low", "ci_high"])
    if predictions["label"].nunique() == 1:  # these would be perfect, or zero, whatever the model
        table.loc[table["metric"].str.match("auprc|precision|f1"), "value":] = np.nan
    return table


def paired_difference(
    first: pd.DataFrame,
    second: pd.DataFrame,
    classes: Sequence[str],
    positive: str | None,
    seed: int,
    metric: str = "auroc",
) -> tuple[float, float, float]:
    """First minus second on the same subjects, and its 95% interval."""
    weights = resampled_groups(first, seed)
    one, other = (scores_by_weights(table, classes, positive, weights)[metric] for table in (first, second))
    return float(one[0] - other[0]), *percentile_interval((one - other)[1:], first)


def per_subject(predictions: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """One prediction for each subject and label: the class of highest mean probability."""
    columns = probability_columns(classes)
    kept = dict.fromkeys(columns, "mean") | ({"fold": "first"} if "fold" in predictions else {})
    pooled = predictions.groupby(["repeat", "group", "subject", "label"], as_index=False).agg(kept)
    return pooled.assign(predicted=np.asarray(classes)[pooled[columns].to_numpy().argmax(axis=1)])


def score_models(
    predictions: pd.DataFrame, classes: Sequence[str], positive: str | None, seed: int
) -> pd.DataFrame:
    """`score_with_intervals` for each model of a table that has a `model` column."""
    columns = ["model", "metric", "value", "ci_low", "ci_high"]
    scores = [
        score_with_intervals(rows, classes, positive, seed).assign(model=model)
        for model, rows in predictions.groupby("model", sort=False)
    ]
    return pd.concat(scores, ignore_index=True)[columns] if scores else pd.DataFrame(columns=columns)
