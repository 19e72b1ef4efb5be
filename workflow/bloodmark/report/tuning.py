"""What the inner cross-validation chose."""

from typing import Any

import pandas as pd

from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults
from bloodmark.settings.models import ModelSettings


def show_tuning(results: AnalysisResults, part: Section) -> None:
    for model in (model for model in results.analysis.models if model.tuned):
        folds = [fold["chosen"] for fold in results.folds_of(model.name).choices]
        show_candidates(part, model, results.final_model(model.name).tuning, folds)


def show_candidates(
    part: Section, model: ModelSettings, final: dict[str, Any], folds: list[dict[str, Any]]
) -> None:
    """`final` and each of `folds` hold the `params`, `threshold` and `inner_scores` of one fit."""
    if not final["inner_scores"]:
        part.text(f"{model.name} was not tuned: a class has one subject, so there are no inner folds.")
        return
    chosen = [f"{name} = {value}" for name, value in final["params"].items()]
    if final["threshold"] is not None:
        chosen.append(f"threshold = {final['threshold']:.3g}")
    part.text(f"The final {model.name} model uses {', '.join(chosen)}.")
    table = pd.DataFrame(
        {name: str(value) for name, value in candidate["params"].items()}
        | {f"inner {model.objective}": candidate["score"]}
        | ({"threshold": candidate["threshold"]} if model.tune_threshold else {})
        | {"outer folds that chose it": sum(fold["params"] == candidate["params"] for fold in folds)}
        for candidate in final["inner_scores"]
    )
    part.table(
        f"tuning_{model.name}",
        table.sort_values(f"inner {model.objective}", ascending=False, kind="stable"),
        f"Candidates for {model.name}. Inner scores pick the winner, so they flatter it: quote the held-out scores.",
        shown=5,
    )
