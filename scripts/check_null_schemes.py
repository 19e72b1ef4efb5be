"""Is the AUROC unbiased under every validation scheme? Scores simulated cohorts that hold no signal.

Exits non-zero if a scheme's mean is outside 0.47 to 0.53, or over 8% of cohorts are called better than chance.
"""

import argparse

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import make_folds

SCHEMES = ("kfold", "holdout", "balanced", "loo", "lobo")
FEATURES, SITES = 60, 3


def null_cohort(seed: int, most: int) -> Dataset:
    """20 to `most` subjects from three sites, which differ in their share of cases."""
    rng = np.random.default_rng(seed)
    size = rng.integers(20, most + 1)
    site, labels = np.arange(size) % SITES, np.full(size, "control")
    for number, share in enumerate(rng.uniform(0.25, 0.75, SITES)):
        rows = np.flatnonzero(site == number)
        labels[rows[: round(share * len(rows))]] = "case"
    ids = np.arange(size).astype(str)
    design = pd.DataFrame({"sample": ids, "label": labels, "batch": site.astype(str)})
    values = rng.normal(size=(size, FEATURES)).astype(np.float32)
    sheet = design.assign(subject=ids, group=ids, stratum="")
    return Dataset("analytes", values, np.arange(FEATURES).astype(str), ids, sheet=sheet)


def null_auroc(model: str, scheme: str, seed: int, most: int = 60) -> pd.Series:
    """Its value and interval."""
    data = null_cohort(seed, most)
    validation = ValidationSettings.model_validate({"scheme": scheme, "test_per_class": 3})
    spec = ModelSpec.model_validate({"kind": data.kind, "model": model, "seed": seed, "positive": "case"})
    predictions = cross_validate(Learner(spec), data, make_folds(data.design, validation, seed))
    scorer = Scorer(Outcome(["case", "control"], "case"), seed, within_folds=scheme == "lobo")
    return scorer.intervals(predictions).set_index("metric").loc["auroc"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schemes", nargs="*", default=SCHEMES)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    failed = False
    for scheme in options.schemes:
        scores = pd.DataFrame(null_auroc(options.model, scheme, seed) for seed in range(options.cohorts))
        mean, called = scores["value"].mean(), (scores["ci_low"] > 0.5).mean()
        print(
            f"{scheme}: mean AUROC {mean:.3f} (standard error {scores['value'].sem():.3f}), "
            f"and {called:.1%} called better than chance",
            flush=True,
        )
        failed |= not 0.47 <= mean <= 0.53 or called > 0.08
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
