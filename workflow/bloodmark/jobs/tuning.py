"""The job that reports an analysis's tuning."""

import json
from pathlib import Path

from bloodmark.evaluation.fold_files import read_fold_choices
from bloodmark.models.storage import ABOUT
from bloodmark.report.section import Section
from bloodmark.report.tuning import show_tuning
from bloodmark.study.settings.analysis import Analysis


def describe(folds: list[Path], models: list[Path], section: Path, analysis: Analysis) -> None:
    with Section(section, "Tuning", analysis.name) as part:
        for model, by_fold, saved in zip(analysis.models, folds, models, strict=True):
            if final := json.loads((saved / ABOUT).read_text())["tuning"]:
                show_tuning(part, model, final, [fold["chosen"] for fold in read_fold_choices(by_fold)])
