"""The report's sections on short lists of features."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from bloodmark.evaluation.levels import Levels, subject_medians
from bloodmark.evaluation.metrics import paired_difference, score, score_models
from bloodmark.evaluation.question import Question
from bloodmark.report.feature_plots import draw_heat_map
from bloodmark.report.headline import with_interval
from bloodmark.report.performance import overall, wide
from bloodmark.report.section import Section

FIRST_FEATURES = 15
LEVEL = 0.05


def show_first_features(part: Section, levels: Levels, question: Question) -> None:
    values = subject_medians(levels.values.iloc[:, :FIRST_FEATURES], question.data)
    scale = levels.label(values.columns[0]) if levels.logged.nunique() == 1 else "value, log2 if skewed"
    caption = "The first features of the table, in each subject."
    draw_heat_map(part, "first_features", values, values.columns.tolist(), scale, caption)


def show_precision_and_recall(part: Section, predictions: pd.DataFrame, question: Question) -> None:
    rows = []
    for model, own in predictions.groupby("model", sort=False):
        scores = score(own, question.classes, question.positive)
        rows += [
            (model, scores["accuracy"], label, scores[f"precision[{label}]"], scores[f"sensitivity[{label}]"])
            for label in question.classes
        ]
    table = pd.DataFrame(rows, columns=["model", "accuracy", "class", "precision", "recall"])
    part.table(
        "precision_and_recall", table, "Each model's accuracy, with each class's precision and recall.", 40
    )


def show_expert_panel(
    part: Section,
    expert: list[str],
    shared: pd.DataFrame,
    pair: list[pd.DataFrame],
    question: Question,
    seed: int,
) -> None:
    """`pair` holds the predictions of the expert's model, then the other's."""
    same = int((shared["match"] == "same").sum())
    related = f", and {len(shared) - same} more have a miRNA of their precursor or family there"
    part.text(
        f"{same} of the consensus features are among the expert's {len(expert)}{related if len(shared) > same else ''}."
    )
    part.table("expert_panel", pd.DataFrame({"feature": expert}), "The expert's panel.", 10)
    part.table("expert_overlap", shared, "Where the two lists meet.")
    classes, positive = question.classes, question.positive
    gap, low, high = paired_difference(pair[0], pair[1], classes, positive, seed)
    caption = (
        f"The expert's panel and the other model, on the same folds. The expert's AUROC differs by {gap:+.2f} "
        f"({low:+.2f} to {high:+.2f}). A panel that was drawn up with these samples in view scores too high."
    )
    scores = overall(score_models(pd.concat(pair), classes, positive, seed))
    part.table("expert_scores", wide(scores, ["model"]), caption)


def show_elimination(
    part: Section,
    curve: pd.DataFrame,
    panel: pd.DataFrame,
    predictions: pd.DataFrame,
    question: Question,
    seed: int,
) -> None:
    model = predictions["model"].iloc[0]
    nested = score_models(predictions, question.classes, question.positive, seed)
    best = curve.loc[curve["accuracy"].idxmax()]
    part.text(
        f"With the number of features chosen inside each training fold, accuracy in held-out subjects is "
        f"{with_interval(nested, model, 'accuracy')}. The curve's peak, {best['accuracy']:.2f} with "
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
    part.table(
        f"{model}_panel", panel, "The final model's panel, and the share of folds whose own held each.", 30
    )


def show_univariate(
    part: Section, tests: pd.DataFrame, by_subject: bool, unit: str, question: Question
) -> None:
    data = question.data
    subjects = len(set(data.column("group")))
    counted = "subject counts once, by its median" if by_subject else "sample counts"
    repeated = len(set(zip(data.column("label"), data.column("group"), strict=True))) - subjects
    part.text(
        f"{(tests['p_holm'] < LEVEL).sum()} of {tests['p'].count()} two-sided Mann-Whitney tests have a p-value "
        f"below {LEVEL} after Holm's correction. Each {counted}."
    )
    if not by_subject and subjects < len(data):
        part.text(
            f"Caution: the {len(data)} samples come from {subjects} subjects, so these p-values are too small."
        )
    elif repeated:
        part.text(
            "Some subjects are in more than one class. They count in each, and the test ignores the pairing."
        )
    caption = f"Medians ({unit}) with their unscaled median absolute deviation, smallest p-value first."
    part.table("univariate", tests, caption)
