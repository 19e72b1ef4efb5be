"""The job that audits one analysis."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from bloodmark.evaluation.audit.evidence import Evidence
from bloodmark.evaluation.audit.factors import measured_factors, sheet_factors
from bloodmark.evaluation.audit.finding import worst_first
from bloodmark.evaluation.audit.permutation import PermutationTest
from bloodmark.evaluation.audit.refits import Refits
from bloodmark.evaluation.question import load_question
from bloodmark.models.recipe import Recipe
from bloodmark.report.evidence import draw_figures, show_design, show_scores
from bloodmark.report.methods import show_methods
from bloodmark.report.section import Section
from bloodmark.study.cohort import label_column
from bloodmark.study.settings.analysis import Analysis
from bloodmark.tables.quality import sample_quality


def audit_analysis(
    matrix: Path,
    design: Path,
    qc: Path,
    results: Path,
    predictions: Path,
    refits: Path | None,
    permutations: Path | None,
    findings: Path,
    section: Path,
    methods: Path,
    analysis: Analysis,
    recipes: list[Recipe],
    technical: list[str],
    prevalence: float | None,
    reads: dict[str, Any],
    simulated: bool,
) -> None:
    question = load_question(matrix, design)
    metrics = pd.read_parquet(results / "metrics.parquet")
    evidence = Evidence(question, pd.read_parquet(predictions), metrics, recipes[0].seed)
    quality = pd.read_csv(qc, sep="\t", dtype=str, na_filter=False)
    # Averaged rows are no longer those that qc.tsv describes.
    measured = sample_quality(question.data) if analysis.merge_by else quality
    evidence.add_design(
        sheet_factors(evidence.sheet, technical, label_column(analysis))
        + measured_factors(measured, evidence.sheet["sample"])
    )
    if refits:
        evidence.add_refits(Refits.load(refits))
    if question.folds:
        if permutations:
            evidence.add_permutations(PermutationTest(*json.loads(permutations.read_text())))
        if not analysis.brief:
            evidence.add_baselines(analysis.validation)
        evidence.add_calibration()
        evidence.add_predictive_values(prevalence)
    with Section(section, "Audit", analysis.name, simulated) as part:
        show_design(part, evidence)
        show_scores(part, evidence, prevalence)
        if not analysis.brief:
            draw_figures(part, evidence, prevalence)
    with Section(methods, "Methods", analysis.name, simulated) as part:
        show_methods(part, evidence, analysis, recipes, reads, quality)
    leaky = evidence.tables.get("optimism", pd.DataFrame()).to_numpy().tolist()
    findings.write_text(
        json.dumps({"analysis": analysis.name, "findings": worst_first(evidence.findings), "leaky": leaky})
    )
