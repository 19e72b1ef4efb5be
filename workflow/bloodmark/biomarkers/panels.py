"""The consensus of three rankings of the features, beside an expert's panel."""

import re
from collections.abc import Sequence

import pandas as pd

from bloodmark.biomarkers.levels import Levels, feature_levels, subject_medians
from bloodmark.biomarkers.plots import draw_heat_map
from bloodmark.dataset import Dataset
from bloodmark.display.scores import wide
from bloodmark.display.section import Section
from bloodmark.preprocess.selection import consensus_ranks
from bloodmark.results import AnalysisResults
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.fold_loop import all_rows
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer

MIRNA = re.compile(
    r"(?:[a-z]{3,4}-)?(?P<precursor>(?P<family>(?:mir|let)-\d+)[a-z]*)(?:-\d+)?(?:-[35]p)?", re.I
)


FIRST_FEATURES = 15


def show_panels(results: AnalysisResults, part: Section) -> None:
    cohort, panel = results.cohort, results.analysis.panel
    if not (panel.expert or panel.top) or not cohort.folds:
        return
    expert = list(dict.fromkeys(panel.expert))
    show_first_features(part, feature_levels(cohort.data, results.plain_spec.preprocess), cohort)
    show_precision_and_recall(part, results.predictions, cohort)
    consensus = consensus_table(results.plain_spec, cohort.data, panel.top or len(expert))
    caption = "The consensus of three rankings of all training samples. No score rests on this list."
    part.table("consensus", consensus, caption)
    if pair := panel.compared(results.analysis.models):
        shared = overlap(consensus["feature"].tolist(), expert)
        show_expert_panel(
            part, expert, shared, [results.predictions_of(model.name) for model in pair], cohort.scorer
        )


def consensus_table(spec: ModelSpec, data: Dataset, top: int) -> pd.DataFrame:
    everyone = all_rows(Learner(spec), data)
    ranks = consensus_ranks(everyone.training_matrix, everyone.labels, spec.seed)
    table = pd.DataFrame({"feature": everyone.preprocessor.names(), **ranks})
    return table.nsmallest(top, "consensus")


def relation(one: str, other: str) -> str | None:
    if one == other:
        return "same"
    a, b = MIRNA.fullmatch(one.lower()), MIRNA.fullmatch(other.lower())
    return next((part for part in ("precursor", "family") if a and b and a[part] == b[part]), None)


def overlap(chosen: Sequence[str], expert: Sequence[str]) -> pd.DataFrame:
    """Each chosen feature that the expert has too, or of whose precursor or family the expert has a miRNA."""
    closest_first = ["same", "precursor", "family"]
    rows = []
    for feature in chosen:
        found = [(how, other) for other in expert if (how := relation(feature, other))]
        if found:
            rows.append((feature, *min(found, key=lambda match: closest_first.index(match[0]))))
    return pd.DataFrame(rows, columns=["feature", "match", "expert_feature"])


def show_first_features(part: Section, levels: Levels, cohort: Cohort) -> None:
    values = subject_medians(levels.values.iloc[:, :FIRST_FEATURES], cohort.data)
    scale = levels.label(values.columns[0]) if levels.logged.nunique() == 1 else "value, log2 if skewed"
    caption = "The first features of the table, in each subject."
    draw_heat_map(part, "first_features", values, values.columns.tolist(), scale, caption)


def show_precision_and_recall(part: Section, predictions: pd.DataFrame, cohort: Cohort) -> None:
    rows = []
    for model, own in predictions.groupby("model", sort=False):
        scores = cohort.scorer.values(own)
        rows += [
            (model, scores["accuracy"], label, scores[f"precision[{label}]"], scores[f"sensitivity[{label}]"])
            for label in cohort.outcome.classes
        ]
    table = pd.DataFrame(rows, columns=["model", "accuracy", "class", "precision", "recall"])
    part.table(
        "precision_and_recall", table, "Each model's accuracy, with each class's precision and recall.", 40
    )


def show_expert_panel(
    part: Section, expert: list[str], shared: pd.DataFrame, pair: list[pd.DataFrame], scorer: Scorer
) -> None:
    """`pair` holds the predictions of the expert's model, then the other's."""
    same = int((shared["match"] == "same").sum())
    related = f", and {len(shared) - same} more have a miRNA of their precursor or family there"
    part.text(
        f"{same} of the consensus features are among the expert's {len(expert)}{related if len(shared) > same else ''}."
    )
    part.table("expert_panel", pd.DataFrame({"feature": expert}), "The expert's panel.", 10)
    part.table("expert_overlap", shared, "Where the two lists meet.")
    gap, low, high = scorer.difference(*pair)
    caption = (
        f"The expert's panel and the other model, on the same folds. The expert's AUROC differs by {gap:+.2f} "
        f"({low:+.2f} to {high:+.2f}). A panel that was drawn up with these samples in view scores too high."
    )
    part.table("expert_scores", wide(scorer.by(pd.concat(pair), "model"), ["model"]), caption)
