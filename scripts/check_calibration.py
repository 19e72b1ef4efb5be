"""Do p-values and intervals keep their promises? Counts both over simulated cohorts.

Exits non-zero if the permutation test rejects too many null cohorts, or the intervals cover too few.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from bloodmark.audit.budget import audit_folds, budget_for
from bloodmark.audit.permutations import ALPHA, Permuter
from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import cross_validate, fit_model
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import make_folds

CLASSES = ["case", "control"]
OUTCOME = Outcome(CLASSES, "case")
FEATURES, SIGNAL_FEATURES = 50, 5
# From a true AUROC of about 0.55 to one of about 0.9.
EFFECTS = (0.3, 1.3)
FRESH_COHORTS = 60
MIN_COVERAGE = 0.9
VALIDATION = ValidationSettings.model_validate({})


class Design(NamedTuple):
    cases: int
    controls: int
    visits: int = 1
    paired: bool = False  # every subject is sampled in both classes


DESIGNS = (Design(20, 20), Design(12, 36), Design(15, 15, visits=3), Design(20, 20, visits=2, paired=True))


def simulated_visits(design: Design, effect: float, rng: np.random.Generator, times: int = 1) -> Dataset:
    """Visits share most of their subject's noise, and of its state's, which is what a naive test mistakes."""
    labels = np.repeat(CLASSES, [times * design.cases, times * design.controls])
    subjects = np.arange(len(labels)) % (times * design.cases if design.paired else len(labels))
    states = (
        0.6 * rng.normal(size=(len(labels), FEATURES))
        + 0.7 * rng.normal(size=(len(labels), FEATURES))[subjects]
    )
    states[labels == "case", :SIGNAL_FEATURES] += effect
    rows = np.repeat(np.arange(len(labels)), design.visits)
    values = states[rows] + 0.4 * rng.normal(size=(len(rows), FEATURES))
    samples = np.arange(len(rows)).astype(str)
    sheet = pd.DataFrame({"sample": samples, "subject": subjects[rows].astype(str), "label": labels[rows]})
    features = np.arange(FEATURES).astype(str)
    return Dataset(
        "analytes",
        values.astype(np.float32),
        features,
        samples,
        sheet=sheet.assign(group=sheet["subject"], stratum=""),
    )


def spec_for(model: str, seed: int) -> ModelSpec:
    return ModelSpec.model_validate({"kind": "analytes", "model": model, "seed": seed, "positive": "case"})


def null_p(
    model: str, seed: int, validation: ValidationSettings = VALIDATION, most: int | None = None
) -> float:
    """`most` caps the shuffles, which are otherwise as many as the audit would draw."""
    spec = spec_for(model, seed)
    data = simulated_visits(DESIGNS[seed % len(DESIGNS)], 0, np.random.default_rng([0, seed]))
    folds = audit_folds(Cohort(data, None, [], OUTCOME, seed, [], []), validation, spec)
    permuter = Permuter(Learner(spec), data, folds)
    most = most or budget_for(spec, *data.values.shape).permutations
    return permuter.draw(permuter.start(most), range(most)).p()


def covered(
    model: str, seed: int, validation: ValidationSettings = VALIDATION, effects: tuple[float, float] = EFFECTS
) -> dict[str, bool]:
    """The true score is that of the final model on thousands of new subjects."""
    rng, design = np.random.default_rng([1, seed]), DESIGNS[seed % len(DESIGNS)]
    learner, scorer = Learner(spec_for(model, seed)), Scorer(OUTCOME, seed)
    effect = rng.uniform(*effects)
    data, fresh = simulated_visits(design, effect, rng), simulated_visits(design, effect, rng, FRESH_COHORTS)
    predictions = cross_validate(learner, data, make_folds(data.design, validation, seed))
    scores = scorer.intervals(predictions).set_index("metric")
    true = scorer.values(fit_model(learner, data).predict(fresh, repeat=1))
    return {
        name: scores.loc[name, "ci_low"] <= true[name] <= scores.loc[name, "ci_high"]
        for name in ("auroc", "balanced_accuracy")
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--model", default="logistic")
    options = parser.parse_args()
    cohorts = options.cohorts
    p = np.array([null_p(options.model, seed) for seed in range(cohorts)])
    rejected, most = (p <= ALPHA).sum(), binom.ppf(0.99, cohorts, ALPHA)
    print(f"Null cohorts with p <= {ALPHA}: {rejected} of {cohorts} (chance allows up to {most:.0f})")
    print(f"Null cohorts with p <= 0.2: {(p <= 0.2).sum()}; with p <= 0.5: {(p <= 0.5).sum()}")
    least = cohorts
    for kind, effects in {"with signal": EFFECTS, "with none": (0, 0)}.items():
        coverage = pd.DataFrame(
            covered(options.model, seed, effects=effects) for seed in range(cohorts)
        ).sum()
        for name, count in coverage.items():
            print(f"Cohorts {kind} whose 95% interval covers the true {name}: {count} of {cohorts}")
        least = min(least, coverage.min())
    return int(rejected > most or least < MIN_COVERAGE * cohorts)


if __name__ == "__main__":
    raise SystemExit(main())
