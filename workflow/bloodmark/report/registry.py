"""Every section of the report, in the order of the page."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class SectionSpec:
    title: str
    # "module:function" in bloodmark. It takes the results and a Section, which it may leave empty.
    # None if a rule of its own writes it.
    function: str | None = None
    # What it waits for. After `data` or `analyses` it is about the whole study, and takes StudyResults.
    # After `splits`, `scores` or `audit` there is one for each analysis, which takes AnalysisResults.
    after: Literal["data", "splits", "scores", "audit", "analyses"] = "scores"
    shows_results: bool = True  # whether an invalid study's needs a warning above it


SECTIONS = {
    "inferred": SectionSpec("Inferred", "report.inferred:keep_inferences", "data"),
    "cohort": SectionSpec("Cohort", "report.cohort:show_cohort", "splits", shows_results=False),
    "libraries": SectionSpec("Quality of the libraries", "report.libraries:show_libraries", "data"),
    "small_rnas": SectionSpec("Small RNAs", "report.small_rnas:show_small_rnas", "data"),
    "table": SectionSpec("The table", "report.table_notes:show_table_notes", "data"),
    "fastqc": SectionSpec("FastQC", "report.libraries:show_fastqc", "data"),
    "fragments": SectionSpec("Fragments", "depth.section:show_cutting", "data"),
    "protocols": SectionSpec("Honest and leaky protocols", "papers.figures:show_protocols", "analyses"),
    "comparisons": SectionSpec("Comparisons", "papers.figures:show_figures", "analyses"),
    "structure": SectionSpec("Structure of the samples", "report.structure:show_structure", "splits", False),
    "performance": SectionSpec("Performance", "report.performance:show_performance"),
    "test_split": SectionSpec("Test split", "external.sections:show_test_split"),
    "studies": SectionSpec("Held-out studies", "external.sections:show_studies"),
    "sweep": SectionSpec("Fragment sizes", "depth.section:show_sweep"),
    "tuning": SectionSpec("Tuning", "report.tuning:show_tuning"),
    "audit": SectionSpec("Audit"),
    "biomarkers": SectionSpec("Biomarkers"),
    "differential": SectionSpec("Differential abundance", "differential.section:show_differential", "splits"),
    "assay": SectionSpec("Locked panel", "panels.section:show_locked_panels"),
    "signatures": SectionSpec("Signatures", "biomarkers.signatures:show_signatures"),
    "overlap": SectionSpec("Overlap between signatures", "biomarkers.overlap:show_overlap", "analyses"),
    "panels": SectionSpec("Feature panels", "biomarkers.panels:show_panels"),
    "elimination": SectionSpec("Features against accuracy", "biomarkers.elimination:show_elimination"),
    "univariate": SectionSpec("Each feature alone", "biomarkers.univariate:show_univariate"),
    "trees": SectionSpec("Trees", "report.trees.section:show_trees"),
    "genotypes": SectionSpec("Genotypes", "report.genotypes.section:show_genotypes"),
    "methods": SectionSpec("Methods", "report.methods:show_methods", "audit"),
}
