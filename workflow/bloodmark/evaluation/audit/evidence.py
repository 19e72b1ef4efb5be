"""One analysis's audit: every check's findings, and the tables behind them."""

from dataclasses import dataclass, field
from itertools import combinations, product

import pandas as pd

from bloodmark.evaluation.audit import baselines, comparisons
from bloodmark.evaluation.audit.calibration import Calibration, calibrate, check_calibration
from bloodmark.evaluation.audit.confounding import Verdict, confounding_findings, judge_factors
from bloodmark.evaluation.audit.copies import check_copies, copy_table
from bloodmark.evaluation.audit.factors import Factor
from bloodmark.evaluation.audit.finding import Finding
from bloodmark.evaluation.audit.grouped_score import check_grouped_scores, factors_to_hold_out
from bloodmark.evaluation.audit.haemolysis import check_haemolysis, haemolysis_factor
from bloodmark.evaluation.audit.learning_curve import check_learning
from bloodmark.evaluation.audit.optimism import check_optimism, optimism_table
from bloodmark.evaluation.audit.permutation import PermutationTest, check_permutations
from bloodmark.evaluation.audit.predictive_values import (
    PREVALENCES,
    check_predictive_values,
    predictive_values,
)
from bloodmark.evaluation.audit.refits import Refits
from bloodmark.evaluation.audit.subjects import check_subjects
from bloodmark.evaluation.metrics import score_models
from bloodmark.evaluation.protocols import scores_by
from bloodmark.evaluation.question import Question
from bloodmark.study.settings.analysis import ValidationSettings


@dataclass
class Evidence:
    """Each `add_` method runs checks. A table stays empty, or None, where its check did not apply."""

    question: Question
    predictions: pd.DataFrame  # of every model, from cross-validation
    metrics: pd.DataFrame
    seed: int
    findings: list[Finding] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    haemolysis: Factor | None = None
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    permutations: PermutationTest | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def sheet(self) -> pd.DataFrame:
        return self.question.data.sheet

    @property
    def models(self) -> list[str]:
        return list(self.metrics["model"].unique())

    def add_design(self, factors: list[Factor]) -> None:
        self.verdicts = judge_factors(factors, self.sheet)
        copies = self.tables["copies"] = copy_table(self.question)
        self.findings += [check_subjects(self.sheet), *confounding_findings(self.verdicts)]
        self.findings += check_copies(self.question, copies)
        self.haemolysis = haemolysis_factor(self.question.data)
        if self.haemolysis:
            self.findings.append(check_haemolysis(self.haemolysis, self.sheet))

    def add_baselines(self, validation: ValidationSettings) -> None:
        question, models = self.question, self.models
        folds = baselines.baseline_folds(question, validation, self.seed)
        inputs = baselines.baseline_inputs(self.verdicts, self.haemolysis)
        predicted = [
            baselines.predict_baseline(f, self.sheet, folds).assign(model=name) for name, f in inputs.items()
        ]
        scored = [score_models(table, question.classes, question.positive, self.seed) for table in predicted]
        scores = comparisons.side_by_side(pd.concat([self.metrics, *scored]), ["model"])
        scores.loc[baselines.MAJORITY] = pd.Series(baselines.majority_scores(self.sheet))
        # Pooled folds put a useless baseline below chance, which would flatter a model's lead over it.
        pairs = [*combinations(models, 2), *product(models, [n for n in inputs if scores["auroc"][n] > 0.5])]
        differences = comparisons.difference_table(
            pd.concat([self.predictions, *predicted]), pairs, question, self.seed
        )
        self.findings.append(baselines.check_baselines(models, scores, differences))
        self.findings += comparisons.check_comparisons(differences, models)
        given = {name: ", ".join(factor.name for factor in factors) for name, factors in inputs.items()}
        self.tables |= {
            "baselines": scores.assign(inputs=pd.Series(given, dtype=str)).reset_index(),
            "differences": differences,
        }

    def add_calibration(self) -> None:
        for model, rows in self.predictions.groupby("model", sort=False):
            self.calibrations[model] = calibrate(
                rows, self.question.classes, self.question.positive, self.seed
            )
        self.findings.append(check_calibration(self.calibrations))

    def add_predictive_values(self, prevalence: float | None) -> None:
        if (positive := self.question.positive) is None:
            if prevalence is not None:
                message = (
                    "Predictive values need one class of interest. Name it in the analysis's `positive`."
                )
                self.findings.append(Finding("predictive_values", "caution", message))
            return
        prevalences = sorted({*PREVALENCES, prevalence or PREVALENCES[0]})
        curves = []
        for model, scores in self.metrics.groupby("model", sort=False):
            curves.append(predictive_values(scores, positive, prevalences).assign(model=model))
            if model == self.models[0]:
                self.findings.append(check_predictive_values(model, scores, positive, prevalence))
        self.tables["predictive_values"] = pd.concat(curves)

    def add_permutations(self, test: PermutationTest) -> None:
        self.permutations = test
        self.findings.append(check_permutations(self.models[0], test, self.sheet["group"].nunique()))

    def add_refits(self, refits: Refits) -> None:
        optimism = self.tables["optimism"] = optimism_table(refits.leaky, self.metrics)
        self.findings += check_optimism(optimism)
        if refits.learning.empty:
            return
        grouped = comparisons.side_by_side(refits.grouped, ["factor", "model"]).reset_index()
        usual = comparisons.side_by_side(self.metrics, ["model"])["auroc"]
        grouped = self.tables["grouped"] = grouped.assign(by_subject=grouped["model"].map(usual))
        self.findings += check_grouped_scores(grouped, factors_to_hold_out(self.verdicts))
        curve = scores_by(refits.learning, ["subjects"], self.question, self.seed)
        self.tables["learning"] = comparisons.side_by_side(curve, ["subjects"]).reset_index()
        self.findings += check_learning(self.models[0], refits.learning, self.question, self.seed)
