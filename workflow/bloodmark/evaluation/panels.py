"""Short lists of features: the consensus of three rankings, an expert's panel, and SVM-RFE's curve."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from bloodmark.dataset import Dataset
from bloodmark.evaluation.fold_files import FOLD
from bloodmark.evaluation.question import Question
from bloodmark.models.recipe import Recipe
from bloodmark.models.selection import consensus_ranks
from bloodmark.models.svm_rfe import class_scores

MIRNA = re.compile(
    r"(?:[a-z]{3,4}-)?(?P<precursor>(?P<family>(?:mir|let)-\d+)[a-z]*)(?:-\d+)?(?:-[35]p)?", re.I
)


def consensus_table(recipe: Recipe, data: Dataset, top: int) -> pd.DataFrame:
    prepare = recipe.preparation()
    ranks = consensus_ranks(prepare.fit_transform(data), data.column("label"), recipe.seed)
    table = pd.DataFrame({"feature": prepare.get_feature_names_out(), **ranks})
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


def accuracy_by_size(
    recipe: Recipe, question: Question, fold_features: pd.DataFrame, choices: list[dict[str, Any]]
) -> pd.DataFrame:
    """Held-out accuracy of an SVM on the first 1, 2, ... features of each fold's own ranking."""
    rankings = fold_features.groupby(FOLD)["feature"].agg(list)
    codes = np.searchsorted(question.classes, question.data.column("label"))
    truths, calls = [], []
    for fold, choice in zip(question.folds, choices, strict=True):
        model = recipe.classifier(**choice["chosen"].get("params", {}))[-1]
        train, prepare = question.data.take(fold.train), recipe.preparation()
        matrix = prepare.fit_transform(train)
        ranked = rankings[fold.repeat, fold.fold][: model.max_features]
        columns = pd.Index(prepare.get_feature_names_out()).get_indexer(ranked)
        rows = model.rows_to_rank(codes[fold.train], train.column("group"))
        new = prepare.transform(question.data.take(fold.test))[:, columns]
        decisions = model.elimination().decisions_by_size(
            matrix[:, columns][rows], codes[fold.train][rows], new, {}
        )
        truths.append(codes[fold.test])
        calls.append(class_scores(decisions).argmax(axis=2))
    truth, most = np.concatenate(truths), min(map(len, calls))
    called = np.hstack([part[:most] for part in calls])
    chosen = np.bincount([choice["chosen"]["features"] for choice in choices], minlength=most + 1)
    return pd.DataFrame(
        {
            "features": np.arange(1, most + 1),
            "accuracy": [accuracy_score(truth, row) for row in called],
            "balanced_accuracy": [balanced_accuracy_score(truth, row) for row in called],
            "folds_choosing": chosen[1 : most + 1],
        }
    )


def final_panel(
    panel: Sequence[str], fold_features: pd.DataFrame, choices: list[dict[str, Any]]
) -> pd.DataFrame:
    """The final model's features, with the share of folds whose own panel held each."""
    rankings = fold_features.groupby(FOLD)["feature"].agg(list)
    panels = [set(rankings[c["repeat"], c["fold"]][: c["chosen"]["features"]]) for c in choices]
    shares = [np.mean([feature in own for own in panels]) for feature in panel]
    return pd.DataFrame({"rank": np.arange(1, len(panel) + 1), "feature": panel, "share_of_folds": shares})
