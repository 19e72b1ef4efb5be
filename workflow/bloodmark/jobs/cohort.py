"""An analysis's cohort table and principal components."""

from pathlib import Path

from bloodmark.evaluation.question import load_question
from bloodmark.report.cohort import show_cohort
from bloodmark.report.section import Section
from bloodmark.report.structure import joined_sheet, show_structure
from bloodmark.study.settings.genotypes import GenotypeSettings
from bloodmark.study.settings.tables import PreprocessSettings


def describe(
    matrix: Path,
    design: Path,
    cohort: Path,
    structure: Path,
    name: str,
    preprocess: PreprocessSettings,
    genotypes: GenotypeSettings,
    simulated: bool,
) -> None:
    question = load_question(matrix, design)
    with Section(cohort, "Cohort", name, simulated) as section:
        show_cohort(section, joined_sheet(question.data, question.held_out), question.positive)
    with Section(structure, "Structure of the samples", name, simulated) as section:
        show_structure(section, question.data, question.held_out, preprocess, genotypes)
