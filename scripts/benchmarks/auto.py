"""One fit of the default model against the two plain models that a user would otherwise try."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.timing import Result, timed
from bloodmark.models.auto import AutoClassifier
from bloodmark.simulate.tables import plant


def run(scratch: Path, large: bool) -> Iterator[Result]:
    for samples, features in [(239, 262_144), (5000, 50_000)] if large else [(100, 2000), (1000, 5000)]:
        X = np.random.default_rng(0).standard_normal((samples, features), dtype=np.float32)
        cases = np.arange(samples) % 3 == 0
        plant(X, cases, np.arange(50), 0.5)
        plain = (LogisticRegression(max_iter=1000), RandomForestClassifier(random_state=0))
        yield Result(
            f"`auto`, one fit, {samples:,} x {features:,}",
            timed(partial(AutoClassifier(random_state=0).fit, X, cases)),
            "scikit-learn's logistic regression and forest",
            sum(timed(partial(model.fit, X, cases)) for model in plain),
            "The baseline's defaults, with no inner folds or calibration",
        )
