"""Each kind of data on a scale where copies of one sample lie close. Never given to a model."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset

MAX_FEATURES = 2000
MIN_FEATURES = 8
MIN_READS = 200
# Rows enough to tell which features are worth comparing.
SURVEYED_ROWS = 200
# Below about this count, or past this many features, counting noise hides what differs between samples.
STEADY_COUNT, STEADY_FEATURES = 20, 100


def survey(data: Dataset) -> np.ndarray:
    return data.values[:: math.ceil(len(data) / SURVEYED_ROWS)]


def common_counts(data: Dataset, max_stride: int = 1) -> np.ndarray:
    """The most abundant features, as a dense matrix. Nearly empty rows are left all zero."""
    surveyed = survey(data)
    dense = isinstance(surveyed, np.ndarray)
    surveyed = np.nan_to_num(surveyed) if dense else surveyed
    abundance = (surveyed.astype(np.float32) ** 0.5).sum(axis=0)
    ranked = np.argsort(-abundance, kind="stable")[: np.count_nonzero(abundance)]
    stride = int(np.clip(len(ranked) // MAX_FEATURES, 1, max_stride))
    counts = data.values[:, np.sort(ranked[::stride][:MAX_FEATURES])]
    counts = (np.nan_to_num(counts) if dense else counts.toarray()).astype(np.float32)
    if dense and np.count_nonzero(counts % 1) > np.count_nonzero(counts) / 2:
        # Scaled, as counts per million are: a row's smallest value stands for one read.
        counts /= np.array([row[row > 0].min(initial=np.inf) for row in data.values])[:, None]
    counts[(np.count_nonzero(counts, axis=1) < MIN_FEATURES) | (counts.sum(axis=1) < MIN_READS)] = 0
    return counts


def proportions(counts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)


def count_profiles(counts: np.ndarray) -> np.ndarray:
    """Abundances on a scale that is logarithmic for common features and flat where counting noise rules."""
    shares = proportions(counts)
    typical = np.nan_to_num(shares).mean(axis=0)
    knee = max(
        STEADY_COUNT / max(np.median(counts.sum(axis=1)), 1),
        np.sort(typical)[-STEADY_FEATURES:].min(initial=1),
    )
    return np.arcsinh(shares / knee)


def array_profiles(data: Dataset) -> np.ndarray:
    """The most variable probes, on a scale that is logarithmic above the median and flat in the noise."""
    surveyed = pd.DataFrame(survey(data))
    spread = np.arcsinh(surveyed.div(surveyed.abs().median(axis=1), axis=0)).var()
    levels = (
        pd.DataFrame(data.values[:, :: math.ceil(len(data.features) / MAX_FEATURES)]).abs().median(axis=1)
    )
    probes = pd.DataFrame(data.values[:, np.sort(spread.nlargest(MAX_FEATURES).index)])
    profiles = np.arcsinh(probes.div(levels, axis=0))
    return profiles.sub(profiles.mean(axis=1), axis=0).to_numpy()


def analyte_profiles(data: Dataset) -> np.ndarray:
    """Ranks across samples, of the analytes on which two samples are unlikely to agree by chance."""
    observed = np.isfinite(survey(data)).sum(axis=0)
    table = pd.DataFrame(data.values[:, np.sort(np.argsort(-observed, kind="stable")[:MAX_FEATURES])])
    ties = (table.rank(method="max") - table.rank(method="min") + 1) / table.count()
    # A value that many samples share, such as a detection limit, says nothing about who gave it.
    return table.rank(pct=True).where(ties <= 0.25).to_numpy()
