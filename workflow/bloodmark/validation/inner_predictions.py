"""A model's predictions of its own training samples while they were held out, and the cut-offs that these set."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bloodmark.validation.fold_loop import PreparedFold, prepared_folds
from bloodmark.validation.learner import FittedModel
from bloodmark.validation.metrics import stacked
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import inner_folds

TARGET_SPECIFICITY = 0.9
INNER_FOLDS = 3
# Of each class. Refitting stops once so many are scored, so a large cohort, whose fits are slow, needs only one.
ENOUGH_SUBJECTS = 20
# So does a model this costly, and any model in a fold that tests under this share of the rows: such folds are many.
SLOW_COST, SMALL_FOLD = 100, 0.08


def scores_itself(model: FittedModel) -> bool:
    """Whether it has inner folds of its own, so that its inner predictions cost nothing."""
    return hasattr(model.estimator, "held_out_probabilities_")


def inner_predictions(fold: PreparedFold, model: FittedModel, every_sample: bool = False) -> pd.DataFrame:
    """Of the fold's training samples, or of enough of them. Empty where they are too few for inner folds."""
    rows, columns = fold.training_rows(), ["sample", "group", "label", "predicted", *model.outcome.columns]
    if scores_itself(model):
        probabilities = getattr(model.estimator, "held_out_probabilities_")  # noqa: B009
        if probabilities is None:
            return pd.DataFrame(columns=columns)
        probabilities = np.asarray(probabilities, dtype=float)
        return model.tabulate(rows, probabilities, model.decide(probabilities))[columns].dropna()
    spec, parts = fold.learner.spec, []
    splits = inner_folds(rows, INNER_FOLDS, spec.seed)
    once = spec.model.traits.cost >= SLOW_COST or 0 < len(fold.fold.test) < SMALL_FOLD * len(fold.data)
    # With fewer folds, a model would have to learn some class from one subject.
    for inner in prepared_folds(fold.learner, rows, splits if len(splits) == INNER_FOLDS else []):
        refitted = replace(inner.fit(**model.tuning.get("params", {})), threshold=model.threshold)
        parts.append(inner.predict(refitted)[columns])
        enough = model.outcome.smallest_stratum(pd.concat(parts)) >= ENOUGH_SUBJECTS
        if not every_sample and (enough or once):
            break
    return stacked(parts, columns)


def specificity_cutoffs(predictions: pd.DataFrame, outcome: Outcome) -> dict[str, float]:
    """For each scored class, the probability that a tenth of new samples of other classes should exceed.

    A new sample falls below the kth of n with probability k / (n + 1), which is Weibull's definition of a quantile.
    """
    labels, cutoffs = predictions["label"].to_numpy(dtype=str), {}
    for label in outcome.scored_classes:
        if len(others := predictions[f"p_{label}"].to_numpy(dtype=float)[labels != label]) == 0:
            return {}
        cutoffs[label] = float(np.quantile(others, TARGET_SPECIFICITY, method="weibull"))
    return cutoffs


def with_cutoffs(model: FittedModel, held_out: pd.DataFrame) -> FittedModel:
    return replace(model, cutoffs=specificity_cutoffs(held_out, model.outcome))
