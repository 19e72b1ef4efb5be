"""The jobs of one analysis, called in this process: the workflow's results without its start-up costs."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from bloodmark.validation.fold_files import write_folds
from bloodmark.validation.fold_loop import run_folds
from bloodmark.validation.cohort import load_cohort, pose, save_design
from bloodmark.biomarkers.steps import find, write_biomarkers
from bloodmark.validation.learner import ModelSpec
from bloodmark.study.labels import analysis_rows
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.columns import Columns
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import TableSettings
from bloodmark.study.sheet import read_sheet
from bloodmark.tables.reading import read_dataset
from helpers import read_tsv


@dataclass
class Validated:
    folder: Path
    analysis: Analysis

    def __post_init__(self):
        self.matrix, self.design = self.folder / "matrix", self.folder / "design"
        self.cohort = load_cohort(self.matrix, self.design)
        self.folds = [self.folder / "folds" / model.name for model in self.analysis.models]
        for model, folder in zip(self.analysis.models, self.folds, strict=True):
            write_folds(run_folds(self.recipe(model), self.cohort.data, self.cohort.folds), folder)

    def recipe(self, model="logistic"):
        return ModelSpec(kind=self.cohort.data.kind, model=model, positive=self.cohort.outcome.positive)

    def findings(self, fasta=None, probe_map=None):
        return find(self.cohort, self.folds, self.analysis, self.recipe(), fasta, probe_map, "hsa")

    def biomarkers(self, fasta=None):
        """biomarkers.tsv, and the text of its section of the report."""
        table, section = self.folder / "biomarkers.tsv", self.folder / "section"
        inputs = self.matrix, self.design, self.folds, fasta, None
        write_biomarkers(*inputs, table, section, self.analysis, self.recipe(), "hsa", simulated=False)
        return read_tsv(table), section_text(section)


def section_text(folder):
    blocks = json.loads((folder / "section.json").read_text())["blocks"]
    return " ".join(block.get("text", "") for block in blocks)


def validate(data, folder, models, sheet=None, **settings):
    """Labels come from the file `sheet`, or else from the dataset's own."""
    analysis = Analysis.model_validate(
        {"models": models, "validation": {"folds": 3, "repeats": 1}} | settings
    )
    replace(data, sheet=None).save(folder / "matrix")
    if sheet is None:
        sheet = folder / "samples.tsv"
        data.sheet.drop(columns="group", errors="ignore").to_csv(sheet, sep="\t", index=False)
    rows = analysis_rows(read_sheet(sheet, Columns()), analysis)
    save_design(pose(data, rows, analysis, seed=1), rows, folder / "design")
    return Validated(folder, analysis)


def validate_table(source, kind, folder, models, **settings):
    """`source` holds samples.tsv and matrix.tsv.gz."""
    ids = [sample.id for sample in read_sheet(source / "samples.tsv", Columns()).samples]
    table = read_dataset([source / "matrix.tsv.gz"], kind, ids, TableSettings(), GenotypeSettings())
    return validate(table, folder, models, source / "samples.tsv", **settings)
