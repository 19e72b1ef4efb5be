"""The job that fixes an analysis's groups and splits."""

from pathlib import Path

from bloodmark.dataset import Dataset
from bloodmark.evaluation.question import pose, save_design
from bloodmark.study.cohort import analysis_rows
from bloodmark.study.settings.analysis import Analysis
from bloodmark.study.settings.columns import Columns
from bloodmark.study.sheet import read_sheet


def write_design(
    matrix: Path, whole: Path, sheet: Path, design: Path, analysis: Analysis, columns: Columns, seed: int
) -> None:
    rows = analysis_rows(read_sheet(sheet, columns), analysis)
    save_design(pose(Dataset.load(matrix), rows, analysis, seed, Dataset.load(whole)), rows, design)
