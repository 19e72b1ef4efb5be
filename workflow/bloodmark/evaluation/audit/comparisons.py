"""Scores side by side, and differences between predictors on the same subjects."""

from collections.abc import Iterable

import pandas as pd

from bloodmark.evaluation.audit.finding import Finding, with_interval
from bloodmark.evaluation.metrics import percentile_interval, resampled_groups, scores_by_weights
from bloodmark.evaluation.question import Question


def side_by_side(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """From a row for each metric to a row for each `keys`, with the interval of the AUROC alone."""
    by_metric = {
        name: scores[scores["metric"] == name].set_index(keys)
        for name in ("auroc", "balanced_accuracy", "accuracy")
    }
    table = by_metric.pop("auroc")[["value", "ci_low", "ci_high"]].rename(columns={"value": "auroc"})
    return table.assign(**{name: rows["value"] for name, rows in by_metric.items()})


def difference_table(
    predictions: pd.DataFrame, pairs: Iterable[tuple[str, str]], question: Question, seed: int
) -> pd.DataFrame:
    """As `metrics.paired_difference`, but each `model` is resampled once however many pairs it is in."""
    by_model = dict(iter(predictions.groupby("model", sort=False)))
    first = next(iter(by_model.values()))
    weights = resampled_groups(first, seed)
    # Repeated hold-outs need not have tested every subject that a baseline did.
    aurocs = {
        name: scores_by_weights(
            rows[rows["group"].isin(first["group"])], question.classes, question.positive, weights
        )["auroc"]
        for name, rows in by_model.items()
    }
    gaps = {pair: aurocs[pair[0]] - aurocs[pair[1]] for pair in pairs}
    rows = [(*pair, gap[0], *percentile_interval(gap[1:], first)) for pair, gap in gaps.items()]
    return pd.DataFrame(rows, columns=["first", "second", "difference", "ci_low", "ci_high"])


def check_comparisons(differences: pd.DataFrame, models: list[str]) -> list[Finding]:
    """The first model against each other."""
    rows = differences[(differences["first"] == models[0]) & differences["second"].isin(models)]
    if rows.empty:
        return []
    gaps = [
        f"{row.second} by {with_interval(row.difference, row.ci_low, row.ci_high)}"
        for row in rows.itertuples()
    ]
    message = (
        f"On the same subjects, the AUROC of {models[0]} differs from that of {'; '.join(gaps)}. "
        "An interval that includes 0 shows no difference, and the best of several scores is an optimistic one."
    )
    return [Finding("model_comparison", "ok", message)]
