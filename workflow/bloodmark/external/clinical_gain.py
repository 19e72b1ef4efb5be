"""Whether the measurements add to what a clinician already knows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.io.column import Column
from bloodmark.validation.baseline import baseline_of
from bloodmark.validation.calibration import log_odds
from bloodmark.validation.cross_validation import fit_tuned
from bloodmark.validation.fold_loop import PreparedFold, prepared_folds
from bloodmark.validation.inner_predictions import inner_predictions
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.splits import Fold


def combined_predictions(
    learner: Learner, data: Dataset, clinical: Sequence[Column], folds: Sequence[Fold]
) -> Iterator[pd.DataFrame]:
    """Of a logistic regression on the clinical columns and the model's log odds, for each fold with inner folds.

    It learns from the training samples' inner predictions, since the model's fit to them would look perfect.
    Among thousands of features the columns would instead be drowned.
    """
    for fold in prepared_folds(learner, data, folds):
        model = fit_tuned(fold)
        if (inner := inner_predictions(fold, model, every_sample=True)).empty:
            continue
        scores = pd.concat([inner, fold.predict(model)]).set_index("sample").reindex(data.samples)
        stated = [
            log_odds(scores[f"p_{label}"].to_numpy(dtype=float)) for label in model.outcome.scored_classes
        ]
        added = [Column("", "", np.full(len(data), ""), each, np.zeros(len(data)), True) for each in stated]
        combined = PreparedFold(*baseline_of(data, [*clinical, *added], balanced=False), fold.fold)
        yield combined.predict(combined.fit())


def gains(scorer: Scorer, clinical: pd.DataFrame, others: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each predictor's main score less the clinical model's, under the same resamples of subjects."""
    (base, *scores), estimate = scorer.paired([clinical, *others.values()])
    # Pooled folds put a useless model below chance, which would flatter a gain over it.
    base = base + max(0, scorer.outcome.chance - base[0])
    rows = [(name, own[0], base[0], *estimate(own - base)) for name, own in zip(others, scores, strict=True)]
    main = scorer.outcome.main_metric
    return pd.DataFrame(rows, columns=["model", main, f"clinical_{main}", "gain", "ci_low", "ci_high"])
