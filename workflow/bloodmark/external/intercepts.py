"""Fitting the intercepts that suit a model to another laboratory."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax

from bloodmark.model_file.description import Expected
from bloodmark.validation.inner_predictions import TARGET_SPECIFICITY, specificity_cutoffs
from bloodmark.validation.learner import FittedModel
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.recalibration import Recalibration, log_probabilities, shifted

# The fewest samples whose highest score a tenth of new ones exceed.
ENOUGH_FOR_CUTOFF = 9
# A few samples say little of how common each class is, so the model's own shares count as so many more subjects.
PRIOR_SUBJECTS = 20


def likeliest_offsets(logs: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The intercepts of a multinomial logistic regression whose other term is `logs`. They sum to zero."""
    truth = np.eye(logs.shape[1])[codes]

    def loss(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = log_softmax(logs + offsets, axis=1)
        return -weights @ (fitted * truth).sum(axis=1), weights @ (np.exp(fitted) - truth)

    offsets = minimize(loss, np.zeros(logs.shape[1]), jac=True, method="BFGS", options={"gtol": 1e-8}).x
    return offsets - offsets.mean()


class LocalSamples:
    """A model's predictions of labelled samples, in which each subject counts once in each of their classes."""

    def __init__(self, predictions: pd.DataFrame, outcome: Outcome) -> None:
        self.logs = log_probabilities(predictions[outcome.columns].to_numpy(dtype=float))
        self.present, self.codes = np.unique(
            pd.Index(outcome.classes).get_indexer(predictions["label"]), return_inverse=True
        )
        self.weights = 1 / predictions.groupby(["group", "label"])["group"].transform("size").to_numpy()
        self.subjects = np.bincount(self.codes, self.weights)  # of each class that is present

    def balanced_offsets(self) -> np.ndarray:
        """Those that make the probabilities right if the classes present were equally common."""
        return likeliest_offsets(self.logs[:, self.present], self.codes, self.weights) - np.log(self.subjects)

    def matching_offsets(self, typical: np.ndarray) -> np.ndarray:
        """Those that give the classes present the `typical` scores (classes x classes) that they had in training."""
        local = [np.median(self.logs[self.codes == code], axis=0) for code in range(len(self.present))]
        return np.average(typical[self.present] - local, axis=0, weights=self.subjects)

    def specific_offset(self, call_logs: np.ndarray) -> float:
        """For the one class present: that which has 90% of it called correctly, where calls subtract `call_logs`."""
        leads = self.logs - call_logs
        deficits = np.delete(leads, self.present, axis=1).max(axis=1) - leads[:, self.present[0]]
        # A tree gives many samples one score, and a tie must go to their own class.
        return float(np.quantile(deficits, TARGET_SPECIFICITY, method="weibull")) + 1e-6


def fit_recalibration(
    model: FittedModel, predictions: pd.DataFrame, expected: Expected | None, prevalence: float | None = None
) -> tuple[Recalibration, str]:
    """From the predictions of a model that is not recalibrated. Returns also how it was done, in words."""
    local, count = LocalSamples(predictions, model.outcome), len(model.outcome.classes)
    # The shares at which the model's own rule calls each class equally readily.
    assumed = np.full(count, 1 / count) if model.shares is None else model.shares
    shift, method = laboratory_shift(model, local, assumed, expected)
    shares = local.subjects + PRIOR_SUBJECTS * assumed if len(local.present) == count else assumed
    if prevalence:
        positive = np.array(model.outcome.classes) == model.positive
        shares = np.where(positive, prevalence, (1 - prevalence) * shares / shares[~positive].sum())
        method += f", for a prevalence of {100 * prevalence:g}%"
    share_offsets = np.log(shares / assumed) - np.log(shares / assumed).mean()
    return Recalibration(shift - shift.mean() + share_offsets, share_offsets), method


def laboratory_shift(
    model: FittedModel, local: LocalSamples, assumed: np.ndarray, expected: Expected | None
) -> tuple[np.ndarray, str]:
    """The offsets that make the probabilities right here if the classes had the `assumed` shares."""
    classes, shift = model.outcome.classes, np.zeros(len(assumed))
    if len(local.present) < len(classes) and expected and set(expected.typical) == set(classes):
        typical = np.array([expected.typical[label] for label in classes])
        return local.matching_offsets(
            typical
        ), "matching their median scores to those of their class in training"
    if len(local.present) > 1:
        among = local.balanced_offsets() + np.log(assumed[local.present])
        shift[local.present] = among - among.mean()
        return shift, "maximum likelihood"
    shift[local.present] = local.specific_offset(
        np.log(assumed) if model.threshold is None else threshold_logs(model)
    )
    return shift, "calling 90% of them correctly, since the model holds no scores of its training samples"


def threshold_logs(model: FittedModel) -> np.ndarray:
    assert model.threshold is not None
    positive = np.array(model.outcome.classes) == model.positive
    return log_probabilities(np.where(positive, model.threshold, 1 - model.threshold)[None])[0]


def recalibrated(model: FittedModel, recalibration: Recalibration, predictions: pd.DataFrame) -> FittedModel:
    """The old thresholds for 90% specificity no longer hold, so these samples set them, if they are enough."""
    outcome = model.outcome
    moved = shifted(predictions[outcome.columns].to_numpy(dtype=float), recalibration.offsets)
    local = predictions.assign(**dict(zip(outcome.columns, moved.T, strict=True)))
    fewest = min(local["group"][local["label"] != label].nunique() for label in outcome.scored_classes)
    cutoffs = specificity_cutoffs(local, outcome) if fewest >= ENOUGH_FOR_CUTOFF else {}
    return replace(model, recalibration=recalibration, cutoffs=cutoffs)
