"""The result in plain words."""

import pandas as pd

from bloodmark.evaluation.question import Question


def with_interval(metrics: pd.DataFrame, model: str, metric: str) -> str:
    row = metrics[(metrics["model"] == model) & (metrics["metric"] == metric)].iloc[0]
    return (
        "not defined"
        if pd.isna(row["value"])
        else "{value:.2f} ({ci_low:.2f} to {ci_high:.2f})".format(**row)
    )


def task(question: Question) -> str:
    *others, last = sorted(question.classes, key=lambda label: label != question.positive)
    return f"{others[0]} from {last}" if len(others) == 1 else f"{', '.join(others)} and {last} apart"


def headline(question: Question, metrics: pd.DataFrame, test_metrics: pd.DataFrame) -> str:
    """About the first model listed: quoting whichever scored best would flatter the study."""
    if metrics.empty:
        return f"Not estimable: there are too few independent subjects to test whether a model tells {task(question)}."
    model = metrics["model"].iloc[0]
    auroc = metrics[metrics["metric"] == "auroc"].iloc[0]
    verdict = "told" if auroc["ci_low"] > 0.5 else "did not clearly beat chance at telling"
    sentence = (
        f"In subjects that it had not seen, the {model} model {verdict} {task(question)}"
        f"{' better than chance' * (verdict == 'told')}: AUROC {auroc['value']:.2f} "
        f"(95% interval {auroc['ci_low']:.2f} to {auroc['ci_high']:.2f}; 0.5 is chance and 1 is perfect), "
        f"from {len(set(question.data.column('group')))} independent subjects."
    )
    if not test_metrics.empty:
        sentence += f" On the test split its AUROC was {with_interval(test_metrics, model, 'auroc')}."
    return sentence


def score_lines(metrics: pd.DataFrame) -> list[str]:
    return [
        f"{model}: AUROC {with_interval(metrics, model, 'auroc')}, "
        f"balanced accuracy {with_interval(metrics, model, 'balanced_accuracy')}"
        for model in metrics["model"].unique()
    ]
