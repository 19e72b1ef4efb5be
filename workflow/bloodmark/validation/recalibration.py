"""Intercepts that are added to a fitted model's log probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from bloodmark.storable import stored

# Small enough to keep the order of confident predictions, which another laboratory's may all be.
TINY = 1e-30


@stored("recalibration", "offsets share_offsets")
@dataclass(frozen=True)
class Recalibration:
    offsets: np.ndarray  # one for each class
    # The part of them that only reflects how common each class is locally. Calls are made without it, so that
    # a rare class is not missed.
    share_offsets: np.ndarray


def log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Centred in each row."""
    logs = np.log(np.maximum(probabilities, TINY))
    return logs - logs.mean(axis=1, keepdims=True)


def shifted(probabilities: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return softmax(log_probabilities(probabilities) + offsets, axis=1)
